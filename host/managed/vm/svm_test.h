/* Tests of what OpenCL does not promise of coarse-grained SVM. Each runs once for a device. Call
 * them with the lock, and with the fault handler installed. */
#ifndef NSD_MANAGED_SVM_TEST_H
#define NSD_MANAGED_SVM_TEST_H

#include <nearside/device.h>

/* The smallest page for which separate copies work, or 0. The host's copy must stay while the
 * device has its own, and a transfer must move its range and no more, without access to the
 * allocation's addresses on the host. */
size_t nsd_svm_min_page(nsd_device *device);

/* Whether host and device use the same bytes without a map, as on Intel's integrated GPUs. */
bool nsd_svm_has_one_copy(nsd_device *device);

#endif
