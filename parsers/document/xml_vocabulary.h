/* What the well-known vocabularies of XML ask their readers to open or to run. */
#pragma once

#include "worker/base/bytes.h"

typedef struct {
    bool includes;  /* it is XInclude's */
    bool is_script; /* a script, or a part of an XSLT program */
    bool is_shown;  /* it is SVG or XHTML */
    bool is_link;   /* what it names is opened only when a person asks */
    bool imports;   /* it is a part of a schema, a stylesheet or a service description that names another */
} gb_xml_element;

/* Converters take a file for SVG by the name of its root, so `is_in_svg` counts as much as the namespace. */
gb_xml_element gb_xml_element_of(gb_bytes space, gb_bytes name, bool is_in_svg);
/* Whether a root of this name makes FFmpeg or GDAL open the files that the document lists. */
bool gb_xml_root_lists_files(gb_bytes name);
bool gb_xml_attribute_runs(const gb_xml_element *element, gb_bytes name, gb_bytes value);
bool gb_xml_attribute_refers(const gb_xml_element *element, gb_bytes space, gb_bytes name, gb_bytes value);
