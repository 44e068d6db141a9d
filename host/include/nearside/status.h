/* Conventions that hold for the whole library.
 *
 * Errors. A function that can fail returns nsd_status. After a failure nsd_last_error() gives one
 * line that names the cause, output handles are NULL and nothing needs to be released. The library
 * never prints, exits or changes a device's settings.
 *
 * Ownership. What a create, open or load call returns belongs to the caller, who passes it to the
 * matching destroy or close call. Those calls accept NULL.
 *
 * Threads. Different handles may be used from different threads. One handle, and what was made on
 * it, is used by one thread at a time.
 *
 * Processes. OpenCL does not survive fork(). In the child of a process that has counted, opened or
 * wrapped a device, calls that need a device fail with NSD_DEVICE_ERROR until the child execs.
 *
 * Structs. Option structs begin with their own size, which their _INIT macro sets; a zero member
 * means the default, and a NULL pointer means all defaults. Structs that the library hands out by
 * pointer belong to their handle. Both kinds only ever grow at the end. */
#ifndef NEARSIDE_STATUS_H
#define NEARSIDE_STATUS_H

// clang-format off
/* The shared library exports what is declared between these two, and nothing else. */
#ifdef __cplusplus
#define NSD_BEGIN_DECLS _Pragma("GCC visibility push(default)") extern "C" {
#define NSD_END_DECLS } _Pragma("GCC visibility pop")
#else
#define NSD_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define NSD_END_DECLS _Pragma("GCC visibility pop")
#endif

/* What the _INIT macros stand for: an option struct's size, and zeros. */
#ifdef __cplusplus
#define NSD_DEFAULTS(type) ([] { auto made = type(); made.size = sizeof made; return made; }())
#else
#define NSD_DEFAULTS(type) {.size = sizeof(type)}
#endif
// clang-format on

NSD_BEGIN_DECLS

typedef enum {
    NSD_OK = 0,
    NSD_BAD_ARGUMENT = 1,  /* the request itself is wrong */
    NSD_BAD_DATA = 2,      /* a file or a field is damaged, or a check failed */
    NSD_IO_ERROR = 3,      /* the operating system refused a file operation */
    NSD_OUT_OF_MEMORY = 4, /* on the host or on the device */
    NSD_NO_DEVICE = 5,     /* no platform, or no device matches */
    NSD_UNSUPPORTED = 6,   /* this device or this build cannot do it */
    NSD_DEVICE_ERROR = 7,  /* an OpenCL call failed */
    NSD_MPI_ERROR = 8,
    NSD_NOT_CONVERGED = 9, /* a solver ended above its tolerance */
    NSD_INTERRUPTED = 10   /* see <nearside/interrupt.h> */
} nsd_status;

/* The message of the calling thread's latest failure; valid until its next one. */
const char *nsd_last_error(void);

/* The library's version, as "major.minor.patch". */
const char *nsd_version(void);

NSD_END_DECLS

#endif
