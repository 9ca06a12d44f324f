/* Runs statements, which write to run->out. */
#pragma once

#include "parsers/template/render/evaluate.h"

typedef enum {
    TPL_FLOW_ON,
    TPL_FLOW_BREAK,
    TPL_FLOW_CONTINUE,
} tpl_flow;

tpl_flow tpl_execute(tpl_run *run, const tpl_node *statements);
/* Gives each variable of the scope the value that it starts with. */
void tpl_enter_scope(tpl_run *run, const tpl_scope *scope);
void tpl_assign(tpl_run *run, const tpl_node *target, tpl_value value);
/* Sends what has been rendered so far. */
void tpl_flush(tpl_run *run);

/* What a macro or recursive loop sets aside while it runs. */
typedef struct {
    tpl_value frame;
    tpl_value out;
    size_t offset;
    size_t mark;
} tpl_suspension;

/* Starts a new frame within `outer`, and a new text. tpl_leave_frame gives that text. */
tpl_suspension tpl_enter_frame(tpl_run *run, const tpl_scope *owner, tpl_value outer);
tpl_value tpl_leave_frame(tpl_run *run, tpl_suspension suspended);
tpl_value tpl_new_frame(tpl_run *run, const tpl_scope *owner, tpl_value outer);
