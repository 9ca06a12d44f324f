/* Runs a target over files and folders with no fuzzing engine: fuzzer PATH... */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/target.h"

static size_t replayed;

/* The copy is exactly as long as the file, so that ASan sees a read past its end. */
static int replay(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)place;
    if (type != FTW_F)
        return 0;
    fprintf(stderr, "input: %s\n", path);
    FILE *file = fopen(path, "rb");
    if (!file)
        return -1;
    size_t size = (size_t)status->st_size;
    uint8_t *data = malloc(GB_MAX(size, 1));
    bool whole = data && fread(data, 1, size, file) == size;
    fclose(file);
    if (whole)
        LLVMFuzzerTestOneInput(data, size);
    free(data);
    replayed++;
    return whole ? 0 : -1;
}

int main(int argc, char **argv)
{
    setenv("GLOVEBOX_FUZZ_THOROUGH", "1", 1);
    LLVMFuzzerInitialize(&argc, &argv);
    LLVMFuzzerTestOneInput((const uint8_t *)"", 0);
    for (int i = 1; i < argc; i++) {
        if (nftw(argv[i], replay, 16, FTW_PHYS) != 0) {
            perror(argv[i]);
            return 2;
        }
    }
    printf("%zu inputs replayed\n", replayed);
    return 0;
}
