/* Turns a request's query into a gb_request. */
#pragma once

#include "worker/serve/reply.h"
#include "worker/serve/service.h"

/* Applies the operator's --limit flags. */
GB_MUST_USE gb_status query_apply_limits(const serve_settings *settings, gb_request *request);
/* A client may set `name`, `format` and the options that gb_describe lists: never a limit, or a path on this
 * host. Gives no reply if all is well. */
reply query_apply(const service *server, struct MHD_Connection *connection, gb_request *request);
