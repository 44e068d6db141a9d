#include "host/cli/loader.h"

#include "host/runtime/files.h"
#include "host/runtime/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LAYER "libnearside-layer.so"
#define LOADER "libOpenCL.so.1"

/* It lies beside the program in a build folder, and among the libraries once installed. */
static nsd_status find_layer(char layer[PATH_MAX])
{
    static const char *const places[] = {"/" LAYER, "/" PROGRAM_TO_LIBRARIES "/" LAYER};
    char self[PATH_MAX], path[PATH_MAX];
    NSD_REQUIRE(realpath("/proc/self/exe", self), NSD_IO_ERROR,
                "cannot find the layer without /proc/self/exe: %s", strerror(errno));
    const char *folder = dirname(self);
    for (size_t i = 0; i < NSD_COUNT_OF(places); i++)
        if (nsd_join_path(path, folder, places[i]) && realpath(path, layer)) {
            NSD_REQUIRE(!strchr(layer, ':'), NSD_UNSUPPORTED,
                        "OPENCL_LAYERS cannot name %s, which has a colon: move nearside", layer);
            return NSD_OK;
        }
    return NSD_FAIL(NSD_IO_ERROR, "cannot find " LAYER " in %s or %s/" PROGRAM_TO_LIBRARIES, folder,
                    folder);
}

/* Puts `first` at the front of a list with colons, and drops the files named `dropped` from it. */
static nsd_status put_first(const char *variable, const char *first, const char *dropped)
{
    nsd_text list = {0};
    nsd_text_printf(&list, "%s", first);
    const char *old = getenv(variable);
    for (const char *entry = old && *old ? old : NULL; entry;) {
        const size_t length = strcspn(entry, ":");
        const char *slash = memrchr(entry, '/', length), *name = slash ? slash + 1 : entry;
        const size_t name_length = (size_t)(entry + length - name);
        if (!dropped || name_length != strlen(dropped) || memcmp(name, dropped, name_length) != 0)
            nsd_text_printf(&list, ":%.*s", (int)length, entry);
        entry = entry[length] ? entry + length + 1 : NULL;
    }
    const bool set = !list.failed && setenv(variable, list.chars, 1) == 0;
    free(list.chars);
    NSD_REQUIRE_MEMORY(set);
    return NSD_OK;
}

/* A loader that has layers holds the name of their variable. */
static bool has_layers(const char *loader)
{
    return file_holds(loader, "OPENCL_LAYERS");
}

/* Looks through LD_LIBRARY_PATH and the system's folders. */
static bool find_substitute(char substitute[PATH_MAX])
{
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    Dl_serinfo *folders = dlinfo(self, RTLD_DI_SERINFOSIZE, &size) ? NULL : malloc(size.dls_size);
    bool found = false;
    if (folders)
        *folders = size;
    if (folders && dlinfo(self, RTLD_DI_SERINFO, folders) == 0) {
        const Dl_serpath *folder = folders->dls_serpath;
        char path[PATH_MAX];
        for (unsigned i = 0; i < size.dls_cnt && !found; i++)
            found = nsd_join_path(path, folder[i].dls_name, "/" LOADER) && has_layers(path) &&
                    realpath(path, substitute);
    }
    free(folders);
    if (!found)
        *substitute = '\0';
    return found;
}

/* The folder holds only the loader, so the program's other libraries stay as they were. A program
 * that opens the loader itself may use either name. */
static nsd_status substitute_loader(const loader_setup *setup, const char *folder)
{
    static const char *const names[] = {"/" LOADER, "/libOpenCL.so"};
    char path[PATH_MAX];
    NSD_REQUIRE(!strpbrk(folder, ":;"), NSD_UNSUPPORTED,
                "LD_LIBRARY_PATH cannot name %s: set TMPDIR to a folder without : or ;", folder);
    for (size_t i = 0; i < NSD_COUNT_OF(names); i++)
        NSD_REQUIRE(nsd_join_path(path, folder, names[i]) && symlink(setup->substitute, path) == 0,
                    NSD_IO_ERROR, "cannot make a link in %s: %s", folder, strerror(errno));
    if (file_holds(setup->usual, "OCL_ICD_FILENAMES") &&
        file_holds(setup->substitute, "OCL_ICD_PLATFORM_SORT"))
        NSD_TRY(loader_keep_drivers(&setup->program, folder));
    NSD_TRY(put_first("LD_LIBRARY_PATH", folder, NULL));
    /* A program's RPATH comes before LD_LIBRARY_PATH. */
    if (program_file_resolve(&setup->program, LOADER, path) && !has_layers(path))
        return put_first("LD_PRELOAD", setup->substitute, NULL);
    return NSD_OK;
}

nsd_status loader_prepare(const char *program, const char *folder, loader_setup *setup)
{
    program_file_find(program, &setup->program);
    NSD_TRY(find_layer(setup->layer));
    /* ocl-icd cuts the variable after its first entry, which is all that a program's children see.
     * The first layer is the nearest to the driver. */
    NSD_TRY(put_first("OPENCL_LAYERS", setup->layer, LAYER));
    if (!program_file_resolve(&setup->program, LOADER, setup->usual))
        *setup->usual = '\0';
    setup->lacks_layers = *setup->usual && !has_layers(setup->usual);
    if (setup->lacks_layers && find_substitute(setup->substitute))
        return substitute_loader(setup, folder);
    return NSD_OK;
}

/* ocl-icd loads no layer if it finds no driver. */
static bool finds_driver(void)
{
    cl_uint platforms = 0;
    unsetenv("OPENCL_LAYERS");
    return clGetPlatformIDs(0, NULL, &platforms) == CL_SUCCESS && platforms > 0;
}

static void explain(const loader_setup *setup)
{
    const program_file *program = &setup->program;
    const char *name =
        strrchr(program->path, '/') ? strrchr(program->path, '/') + 1 : "the program";
    if (program->is_static)
        nsd_set_error("%s is linked statically, so it has no OpenCL loader that could load it",
                      name);
    else if (program->changes_user)
        nsd_set_error("%s is setuid or setgid, and its loader then ignores OPENCL_LAYERS", name);
    else if (setup->lacks_layers && !*setup->substitute)
        nsd_set_error("the OpenCL loader %s ignores OPENCL_LAYERS, and no other was found. Install "
                      "ocl-icd 2.3.0 or later, or put its folder in LD_LIBRARY_PATH",
                      setup->usual);
    else if (!dlopen(setup->layer, RTLD_NOW | RTLD_LOCAL))
        nsd_set_error("%s", dlerror());
    else if (!program_file_links(program, LOADER))
        nsd_set_error("%s does not link " LOADER ". Either it made no OpenCL call, or it found no "
                      "driver, opened a loader without layers by itself, or dropped OPENCL_LAYERS "
                      "from the environment",
                      name);
    else if (!finds_driver())
        nsd_set_error("the OpenCL loader finds no driver, and then loads no layer");
    else
        nsd_set_error("%s made no OpenCL call, or changed OPENCL_LAYERS before its first", name);
}

void loader_explain(const loader_setup *setup, char reason[NSD_MESSAGE_BYTES])
{
    explain(setup);
    snprintf(reason, NSD_MESSAGE_BYTES, "%s", nsd_last_error());
}
