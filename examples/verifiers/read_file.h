/* On a host, a file stands in for a region of flash. */

#include <stdio.h>
#include <stdlib.h>

struct file {
    unsigned char *bytes;
    size_t len;
};

/* Reads a regular file, or ends the program with status 2. The bytes are never freed. */
static struct file read_file(const char *path)
{
    FILE *stream = fopen(path, "rb");
    long len = stream != NULL && fseek(stream, 0, SEEK_END) == 0 ? ftell(stream) : -1;
    unsigned char *bytes = len >= 0 ? malloc((size_t)len + 1) : NULL;
    if (bytes == NULL || fseek(stream, 0, SEEK_SET) != 0 || fread(bytes, 1, len, stream) != (size_t)len) {
        perror(path);
        exit(2);
    }
    fclose(stream);
    return (struct file){ bytes, (size_t)len };
}
