// Any bytes as a bone table, a prefab or a Godot scene.
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // XML would go straight to MuJoCo's own parser, which can also open files.
    if (memchr(data, '<', size))
        return -1;
    poise_error error;
    poise_rig_free(poise_rig_parse((const char *)data, size, NULL, NULL, &error));
    return 0;
}
