/* Joins the sandbox to the parsers. */
#include "parsers/core/open.h"
#include "worker/guest/channel.h"
#include "worker/guest/guest.h"

static void warm(gb_buffer *versions)
{
    gb_formats_warm();
    gb_formats_versions(versions);
}

static bool run(const gb_task *task, gb_bytes artifact)
{
    return gb_run_task(task, artifact, (gb_sink){.write = gb_channel_write});
}

int main(int argc, char **argv)
{
    return gb_zygote_main(&(gb_guest){.warm = warm, .run = run}, argc, argv);
}
