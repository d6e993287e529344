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

static void bound(const char *name, const char *path, int (*interval)(const REAL *, REAL, REAL *), int in, int out)
{
    REAL x[16], bounds[16];
    FILE *file = fopen(path, "r");
    while (read_row(file, x, in) && interval(x, (REAL)0.99, bounds) == -1 && interval(x, (REAL)0.9, bounds) == 0)
        for (int k = 0; k < out; k++)
            printf("%s bounds %.17g\n", name, (double)bounds[k]);
    fclose(file);
}

// Runs a record whole, and then again in pieces of 1, 2, 3... samples with the same state.
#define STREAM(name, in, out)                                                                   \
    do {                                                                                        \
        static name##_state state;                                                              \
        REAL x[400], y[400];                                                                    \
        size_t count = 0, given = 0;                                                            \
        FILE *file = fopen(#name ".txt", "r");                                                  \
        while (read_row(file, x + count * in, in))                                              \
            count++;                                                                            \
        fclose(file);                                                                           \
        name##_process(&state, x, count, y);                                                    \
        name##_flush(&state, y);                                                                \
        given += name##_flush(&state, y);                                                       \
        for (size_t at = 0, piece = 1; at < count; at += piece++)                               \
            given += name##_process(&state, x + at * in, at + piece < count ? piece : count - at, y + given * out); \
        given += name##_flush(&state, y + given * out);                                         \
        for (size_t i = 0; i < given * out; i++)                                                \
            printf(#name " y %.17g\n", (double)y[i]);                                           \
    } while (0)

int main(void)
{
    const REAL unseen[] = {0, CLASSES_OUTPUTS};
    run("TABLE", "TABLE.txt", TABLE_predict, UPPERTABLE_INPUTS, UPPERTABLE_OUTPUTS);
    bound("BOUNDED", "BOUNDED.txt", BOUNDED_interval, UPPERBOUNDED_INPUTS, UPPERBOUNDED_BOUNDS);
    STREAM(SIGNAL, UPPERSIGNAL_INPUTS, UPPERSIGNAL_OUTPUTS);
    for (int k = 0; k < CLASSES_OUTPUTS; k++)
        print_text("all", classes_classes[k]);
    if (classes_classify(unseen) == -1)
        printf("classes unseen refused\n");
    return 0;
}
