/* trimesh opens the textures and buffers that a mesh names. Before version 5 they may lie anywhere. */
#pragma once

#include "parsers/core/parse.h"

/* Whether a whole file of this format may name one outside its folder. */
bool gb_ply_leads_out(gb_bytes whole);
bool gb_glb_leads_out(gb_parse *parse, gb_bytes whole);
