/* A stand-in for NVIDIA's management library, with two GPUs. */
#ifndef NSD_TESTS_MEASURE_MOCK_NVML_H
#define NSD_TESTS_MEASURE_MOCK_NVML_H

typedef struct {
    const char *uuid, *pci_address;
    unsigned limit_milliwatts;
    int failure;                    /* of every reading */
    unsigned long long millijoules; /* the truth, which shows only at the second reading after */
    unsigned long long shown;
    unsigned readings;
} mock_gpu;

mock_gpu *mock_nvml_gpu(unsigned index);

#endif
