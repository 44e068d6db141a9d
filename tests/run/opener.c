/* opener MODULE [STEP...]: runs a module's main() as Python runs an extension's code, so that the
 * OpenCL loader comes in late and with private symbols. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *module = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    void *address = module ? dlsym(module, "main") : NULL;
    if (!address) {
        fprintf(stderr, "opener: %s\n", argc > 1 ? dlerror() : "name a module");
        return 1;
    }
    int (*entry)(int, char **);
    memcpy(&entry, &address, sizeof address);
    return entry(argc - 1, argv + 1);
}
