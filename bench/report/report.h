/* The report and its sections. Each appends to `out`, and sets its `failed` if memory runs out. */
#ifndef NSD_REPORT_REPORT_H
#define NSD_REPORT_REPORT_H

#include "bench/report/results.h"

/* One HTML document that needs no other file, no script and no network. */
void write_page(nsd_text *out, const result_set *set);

/* A line for each row, followed by its file's context and name. */
void write_csv(nsd_text *out, const result_set *set);

/* The sections of the page. Those with nothing to show write nothing. */
void write_summary(nsd_text *out, const result_set *set);
void write_plots(nsd_text *out, const result_set *set, const char *experiment);
void write_ensembles(nsd_text *out, const result_set *set);
void write_roofline(nsd_text *out, const result_set *set);
void write_table(nsd_text *out, const result_set *set, const char *experiment);
void write_contexts(nsd_text *out, const result_set *set);

extern const char page_style[];

#endif
