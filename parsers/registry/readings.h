/* Every reading of a file: the formats that some program would take it for. The main reading gives the
 * result. Each other one is parsed too, for its dangers alone. docs/readings.md gives the reasons. */
#pragma once

#include "parsers/archive/foreign.h"
#include "parsers/archive/tar_amid.h"
#include "parsers/core/watch.h"
#include "parsers/model/formats.h"

typedef struct {
    gb_parse *parse;
    gb_source *source;
    gb_bytes name;
    bool name_binds; /* false if the caller chose the format, so that the name promises nothing */
    bool is_named_as_compressed;
    bool is_packed; /* the source is compressed, and the main reading is of what it holds */
    bool is_empty;
    bool starts_unread_archive;
    bool starts_foreign; /* as a container that 7-Zip alone reads */
    bool may_be_disk_image;
    uint64_t arrow_bytes; /* from this size on, the packed bytes may be a stream of Arrow; or 0 */
    uint8_t start[GB_TORCH_FLATBUFFER_HEAD_BYTES]; /* padded with zeros */
    gb_match matches[GB_MAX_FORMATS];              /* in the order of gb_formats() */
    gb_watch watch;
    bool is_searched; /* for what 7-Zip or bsdtar would unpack from it */
    gb_bytes whole;   /* if it was a view from the start */
    gb_foreign_search foreign;
    bool stays_packed_for_npm;
    gb_tar_amid tar_amid;
} gb_readings;

/* Asks every format about a sample of the source. The caller has set the fields before `is_empty`. */
void gb_readings_ask(gb_readings *readings, const gb_sample *sample);
/* Watches the source, which is still at its start, until the clearing. */
void gb_readings_watch(gb_readings *readings);
void gb_readings_clear(gb_readings *readings);

/* The surest format, or NULL if none matches as well as `least`. */
const gb_format *gb_readings_best(const gb_readings *readings, gb_match least);
/* Whether the start of the source, or its name, is reason enough to open a member. */
bool gb_readings_are_known(const gb_readings *readings);
/* Reads a stream to its end, and asks again the formats that its start could not settle. */
GB_MUST_USE bool gb_readings_settle(gb_readings *readings);
/* For an artifact whose main reading has stopped the job: notes each container that it may also be. */
void gb_readings_note_unchecked(const gb_readings *readings);
/* Parses the source as the format at `index`, if the readings' name and the content call for that. */
GB_MUST_USE bool gb_readings_check_one(gb_readings *readings, const gb_format *main, size_t index);
/* Parses every reading but `main`, which may be NULL, and holds the name to its promise. */
GB_MUST_USE bool gb_readings_check(gb_readings *readings, const gb_format *main);
