/* What `bench schedule` prints below its rows. */
#include "bench/experiments/schedule/suite.h"
#include "host/cli/table.h"

#include <string.h>

static void tabulate_kernels(cli_table *table, const suite *all)
{
    table_row(table, "%s", "");
    const bench_subject *heads = all->entries[0].variants;
    table_row(table, "us a launch\t%s\t%s\t%s\t%s\tadaptive\toracle\tpredicted\tchosen\tbest",
              heads[NSD_PLAIN].name, heads[NSD_LRR].name, heads[NSD_GTO].name,
              heads[NSD_TWO_LEVEL].name);
    for (const suite_entry *entry = all->entries; entry < all->entries + all->count; entry++) {
        const bench_subject *times = entry->variants,
                            *oracle = suite_baseline(entry, VARIANT_ORACLE);
        table_row(table, "%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%s\t%s\t%s", entry->kernel->name,
                  1e6 * times[NSD_PLAIN].seconds, 1e6 * times[NSD_LRR].seconds,
                  1e6 * times[NSD_GTO].seconds, 1e6 * times[NSD_TWO_LEVEL].seconds,
                  1e6 * times[VARIANT_ADAPTIVE].seconds, 1e6 * oracle->seconds,
                  entry->swept[entry->windows[SUITE_DEFAULT_WINDOW].predicted].name,
                  entry->chosen.chars, oracle->name);
    }
}

static void tabulate_predictions(cli_table *table, const json_t *rows)
{
    table_row(table, "%s", "");
    table_row(table, "prediction\tright\textra launches\trule");
    size_t index;
    const json_t *row;
    json_array_foreach (rows, index, row) {
        const char *name = json_string_value(json_object_get(row, "name"));
        const char *rule = json_string_value(json_object_get(row, "rule"));
        const json_t *accuracy = json_object_get(row, "accuracy");
        if (json_is_number(accuracy) && strncmp(name, "schedule/", strlen("schedule/")) == 0)
            table_row(table, "%s\t%.0f%%\t%.2f\t%s", name, 100 * json_number_value(accuracy),
                      json_number_value(json_object_get(row, "extra_launches")), rule ? rule : "-");
    }
}

void suite_add_tables(const suite *all)
{
    cli_table *tables = all->session->details;
    tabulate_kernels(&tables[1], all);
    tabulate_predictions(&tables[2], json_object_get(all->session->run->document, "results"));
}
