# Writes the files that R contributes to the tests. Run it in this folder.
frame <- data.frame(X_1 = c(1.5, 0.1, 5, 7), X_2 = c(-2, 4, 1e-12, 8), y = c(3, -1, 0, 100))
write.csv(frame, "r.csv")
write.csv2(frame, "r_european.csv")
write.table(frame, "r.txt")
write.csv(data.frame(z = c(1+2i, 0.5-0.25i, 0-3i, 4), kind = c("oak", "\u00e9lm", "oak", "ash")), "r_labels.csv", fileEncoding = "UTF-8")
