/* The page: its head, its sections in order, and the links to them. */
#include "bench/report/chart.h"
#include "bench/report/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    nsd_text links, body, section;
    size_t section_count;
} page;

static void move_text(nsd_text *out, nsd_text *text)
{
    out->failed |= text->failed;
    if (text->length > 0)
        nsd_text_append(out, text->chars, text->length);
    free(text->chars);
    *text = (nsd_text){0};
}

/* Moves `section` to the body with a heading and a link, unless it is empty. */
static void end_section(page *draft, const char *title, const char *layout)
{
    if (draft->section.length == 0 && !draft->section.failed)
        return;
    const size_t number = draft->section_count++;
    put(&draft->links, "<a href=\"#s%zu\">%s</a> ", number, title);
    put(&draft->body, "<section id=s%zu><h2>%s</h2><div class=%s>\n", number, title, layout);
    move_text(&draft->body, &draft->section);
    put(&draft->body, "</div></section>\n");
}

static bool has_figures_to_judge(const result_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (!is_of_run(&set->files[i]))
            return true;
    return false;
}

static void write_sections(page *draft, const result_set *set, json_t *experiments)
{
    const char *experiment;
    json_t *position;
    write_summary(&draft->section, set);
    if (has_figures_to_judge(set))
        put(&draft->section,
            "<p class=\"note wide\">A ratio above 1 is better. A difference within "
            "the spread of the repeats, or within 1%%, is a tie. A row is noisy if "
            "a spread of over 10%% leaves it in doubt. A reference is a ceiling, such as an "
            "oracle or a pinned copy, or another point of the same sweep.</p>");
    end_section(draft, "Summary", "cards");
    write_ensembles(&draft->section, set);
    end_section(draft, "Ensemble", "cards");
    json_object_foreach (experiments, experiment, position) {
        write_plots(&draft->section, set, experiment);
        end_section(draft, experiment, "cards");
    }
    write_roofline(&draft->section, set);
    end_section(draft, "Roofline", "cards");
    json_object_foreach (experiments, experiment, position)
        write_table(&draft->section, set, experiment);
    end_section(draft, "Tables", "tables");
    write_contexts(&draft->section, set);
    end_section(draft, set->count > 1 ? "Runs" : "Run", "tables");
}

/* If all files are of one device, the header names it and their labels do not. */
static bool share_a_device(const result_set *set)
{
    const char *device = text_in(set->files->context, "device");
    for (size_t i = 1; i < set->count; i++)
        if (strcmp(text_in(set->files[i].context, "device"), device) != 0)
            return false;
    return *device != '\0';
}

static void write_head(nsd_text *out, const result_set *set)
{
    const phrase subject = set->count > 1 ? phrase_of("%zu runs", set->count) : set->files->label;
    put(out,
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<title>nearside report: %s</title>\n",
        subject.chars);
    nsd_text_printf(out, "<style>\n%s</style>\n", page_style);
    put(out, "<body><header><h1>nearside report</h1><ul class=legend>");
    if (share_a_device(set))
        put(out, "<li>%s</li>", text_in(set->files->context, "device"));
    for (size_t i = 0; set->count > 1 && i < set->count; i++)
        draw_series_entry(out, i, set->files[i].label.chars);
    put(out, "</ul>\n");
}

void write_page(nsd_text *out, const result_set *set)
{
    page draft = {0};
    json_t *experiments = json_object();
    out->failed |= !experiments;
    for (row_walk walk = {0}; next_row(set, &walk);)
        position_of(experiments, experiment_of(&walk).chars);
    write_sections(&draft, set, experiments);
    json_decref(experiments);

    write_head(out, set);
    put(out, "<nav>");
    move_text(out, &draft.links);
    put(out, "</nav></header>\n<main>");
    define_markers(out);
    move_text(out, &draft.body);
    put(out, "</main></body></html>\n");
}
