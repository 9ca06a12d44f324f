/* libyaml's events, one at a time, with its faults as ours. yaml.c makes values of them. */
#pragma once

#include <yaml.h>

#include "parsers/document/yaml.h"

typedef struct {
    gb_parse *parse;
    const gb_yaml_options *options;
    gb_bytes text;
    yaml_parser_t parser;
    yaml_event_t current;
    size_t given; /* bytes that libyaml has had */
    bool hides_surrogates;
    gb_buffer scalar; /* of the event, if its surrogates were restored */
    gb_buffer hidden; /* holds `text`, if surrogates were hidden in it */
} gb_yaml_events;

/* `events` has its parse and its options, and must not move afterwards. */
GB_MUST_USE bool gb_yaml_events_start(gb_yaml_events *events, gb_bytes text);
void gb_yaml_events_clear(gb_yaml_events *events);
GB_MUST_USE bool gb_yaml_advance(gb_yaml_events *events);

/* These three are about the current event. */
gb_bytes gb_yaml_scalar_text(const gb_yaml_events *events);
gb_where gb_yaml_place(const gb_yaml_events *events);
bool gb_yaml_fail(gb_yaml_events *events, const gb_code *code, const char *detail);
