/* Static libxml2 refers to ICU, which would add 30 MB for encodings that iconv already serves. This ICU has
 * no converters, so the rest of it is never called. */
#if __has_include(<unicode/ucnv.h>)
#include <unicode/ucnv.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

UConverter *ucnv_open(const char *name, UErrorCode *error)
{
    *error = U_FILE_ACCESS_ERROR;
    return NULL;
}

void ucnv_close(UConverter *converter)
{
}

void ucnv_convertEx(UConverter *to, UConverter *from, char **target, const char *target_end,
                    const char **source, const char *source_end, UChar *pivot, UChar **pivot_source,
                    UChar **pivot_target, const UChar *pivot_end, UBool reset, UBool flush, UErrorCode *error)
{
    __builtin_trap();
}

void ucnv_setToUCallBack(UConverter *converter, UConverterToUCallback action, const void *context,
                         UConverterToUCallback *old_action, const void **old_context, UErrorCode *error)
{
    __builtin_trap();
}

void ucnv_setFromUCallBack(UConverter *converter, UConverterFromUCallback action, const void *context,
                           UConverterFromUCallback *old_action, const void **old_context, UErrorCode *error)
{
    __builtin_trap();
}

void UCNV_TO_U_CALLBACK_STOP(const void *context, UConverterToUnicodeArgs *arguments, const char *units,
                             int32_t length, UConverterCallbackReason reason, UErrorCode *error)
{
    __builtin_trap();
}

void UCNV_FROM_U_CALLBACK_STOP(const void *context, UConverterFromUnicodeArgs *arguments, const UChar *units,
                               int32_t length, UChar32 character, UConverterCallbackReason reason,
                               UErrorCode *error)
{
    __builtin_trap();
}

#endif
