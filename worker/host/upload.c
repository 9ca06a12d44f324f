#include "worker/host/upload.h"

gb_status gb_upload_run(gb_job *job, int folder, int output)
{
    (void)job;
    (void)folder;
    (void)output;
    return gb_error(GB_ERROR_USAGE, "this build cannot read uploads");
}
