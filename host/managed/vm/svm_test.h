/* Separate copies rely on three things that OpenCL does not promise of coarse-grained SVM: the
 * host's copy stays after an unmap, a map or unmap moves its range and no more, and neither needs
 * the host's addresses to be accessible. */
#ifndef NSD_MANAGED_SVM_TEST_H
#define NSD_MANAGED_SVM_TEST_H

#include <nearside/device.h>

/* The smallest page for which they hold, or 0. Tries once for each device.
 * Call with the lock, and with the fault handler installed. */
size_t nsd_svm_min_page(nsd_device *device);

#endif
