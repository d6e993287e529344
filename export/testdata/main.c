#include <stdio.h>

#define UPPERNAME_DECLARATIONS_ONLY
#include "NAME.c"

static int read_row(FILE *file, REAL *x, int width)
{
    double value;
    for (int i = 0; i < width; i++) {
        if (fscanf(file, "%lf", &value) != 1)
            return 0;
        x[i] = (REAL)value;
    }
    return 1;
}

static void print_text(const char *key, const char *text)
{
    printf("classes %s ", key);
    for (; *text; text++)
        printf("%02x", (unsigned char)*text);
    printf("\n");
}

static void run(const char *name, const char *path, void (*predict)(const REAL *, REAL *), int in, int out)
{
    REAL x[16], y[16];
    FILE *file = fopen(path, "r");
    while (read_row(file, x, in)) {
        predict(x, y);
        for (int k = 0; k < out; k++)
            printf("%s y %.17g\n", name, (double)y[k]);
        if (predict == classes_predict)
            print_text("labels", classes_classes[classes_classify(x)]);
    }
    fclose(file);
}

int main(void)
{
    const REAL unseen[] = {0, CLASSES_OUTPUTS};
    run("NAME", "NAME.txt", NAME_predict, UPPERNAME_INPUTS, UPPERNAME_OUTPUTS);
    for (int k = 0; k < CLASSES_OUTPUTS; k++)
        print_text("all", classes_classes[k]);
    if (classes_classify(unseen) == -1)
        printf("classes unseen refused\n");
    return 0;
}
