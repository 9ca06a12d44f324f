#include "parsers/upload/steps.h"
#include "worker/wire/families/upload.h"

#define STEP(step_name, function, able)                                                 \
    &(const gb_format)                                                                  \
    {                                                                                   \
        .name = (step_name), .abilities = (able), .internal = true, .parse = (function) \
    }

static const gb_format *const formats[] = {
    STEP(GB_STEP_CARD, gb_card_step, 0),       STEP(GB_STEP_PLAN, gb_plan_step, 0),
    STEP(GB_STEP_INSPECT, gb_inspect_step, 0), STEP(GB_STEP_SHARD, gb_shard_step, GB_CAN_READ),
    STEP(GB_STEP_MERGE, gb_merge_step, 0),     NULL,
};

const gb_family gb_upload_family = {.formats = formats};
