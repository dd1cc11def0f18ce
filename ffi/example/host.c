/* The board of a host, where files stand in for the flash. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

enum { BOOTED, REFUSED, TROUBLE };

static void fail(const char *path) {
    perror(path);
    exit(TROUBLE);
}

/* Reads a whole file, which may be a pipe. Its memory is kept until the program ends. */
static Slot load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        fail(path);

    uint8_t *bytes = NULL;
    size_t len = 0;
    for (size_t room = 4096; !feof(file); room *= 2) {
        bytes = realloc(bytes, room);
        if (bytes == NULL)
            fail(path);
        len += fread(bytes + len, 1, room - len, file);
        if (ferror(file))
            fail(path);
    }
    fclose(file);
    return (Slot){bytes, len};
}

void board_print(uint32_t value) {
    printf("%08" PRIx32 " ", value);
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("usage: boot KEY SIGNATURE IMAGE\n", stderr);
        return TROUBLE;
    }
    Slot key = load(arguments[1]);
    Slot signature = load(arguments[2]);
    Slot image = load(arguments[3]);

    if (check_image(&key, &signature, &image) == WINTERLEAF_VALID) {
        puts("the image may boot");
        return BOOTED;
    }
    puts("the image is refused");
    return REFUSED;
}
