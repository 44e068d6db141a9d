/* What the tests of fine-grained SVM share. They are plain OpenCL programs. */
#ifndef NSD_TESTS_SVM_SUPPORT_H
#define NSD_TESTS_SVM_SUPPORT_H

#include "tests/support/support.h"

#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

enum {
    WORDS = 50000, /* several pages, and no whole number of them */
    BYTES = WORDS * sizeof(cl_uint)
};

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} session;

/* The group's own session. */
extern session cl;

void open_session(session *opened);
void close_session(const session *opened);

/* Runs the tests that argv[1] matches, or all. A test that hangs ends the process. It is skipped
 * where the device has no fine-grained SVM. */
int run_svm_tests(const struct CMUnitTest *tests, size_t count, char **argv);

/* NULL if the device has no such queues. */
cl_command_queue create_queue(const session *in, cl_command_queue_properties properties);
cl_kernel create_kernel(const session *in, const char *name);
cl_event create_user_event(void);

/* WORDS words, of which word i is `first` + i. */
cl_uint *allocate_words(const session *in, cl_uint first);

/* What the kernel "advance" makes of a word. The order of two steps matters. */
static inline cl_uint advanced(cl_uint word, cl_uint step)
{
    return 3 * word + step;
}

/* Advances `count` words, after `after` unless that is NULL. */
void launch_advance(const session *in, cl_command_queue queue, cl_uint *words, size_t count,
                    cl_uint step, cl_event after, cl_event *done);

/* Word i is `first` + `stride` * i. */
#define assert_words(words, count, first, stride)                                                  \
    check_words(words, count, first, stride, __FILE__, __LINE__)
void check_words(const cl_uint *words, size_t count, cl_uint first, cl_uint stride,
                 const char *file, int line);

#endif
