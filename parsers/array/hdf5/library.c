#include "parsers/array/hdf5/library.h"

#include <stdio.h>

#include "parsers/array/hdf5/driver.h"
#include "parsers/array/hdf5/filters.h"
#include "worker/wire/families/array.h"

#define CHUNK_CACHE_SLOTS 61
#define METADATA_CACHE_BYTES (256 * GB_KIB)
#define LARGEST_METADATA_CACHE_BYTES (128 * GB_MIB)

static hid_t file_access = H5I_INVALID_HID;

void gb_hid_clear(gb_hid *id)
{
    if (*id > 0) {
        hid_t errors = H5Eget_num(H5E_DEFAULT) > 0 ? H5Eget_current_stack() : H5I_INVALID_HID;
        H5Idec_ref(*id);
        if (errors >= 0)
            H5Eset_current_stack(errors);
    }
    *id = H5I_INVALID_HID;
}

/* Version 2 opens its plugin folders even when loading is off. */
static void forbid_plugins(void)
{
    unsigned folders = 0;
    H5PLset_loading_state(0);
    H5PLsize(&folders);
    while (folders > 0)
        H5PLremove(--folders);
}

/* The cache counts what its entries take in the file, and in memory they take fifteen times that. A walk
 * meets each object twice at most, so the cache grows only for a single large entry, or if it all but stops
 * hitting. */
static void limit_metadata_cache(hid_t access)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &config);
    config.set_initial_size = true;
    config.initial_size = METADATA_CACHE_BYTES;
    config.min_size = METADATA_CACHE_BYTES;
    config.max_size = LARGEST_METADATA_CACHE_BYTES;
    config.lower_hr_threshold = 0.05;
    config.flash_multiple = 1.1;
    config.decr_mode = H5C_decr__off;
    H5Pset_mdc_config(access, &config);
}

void gb_hdf5_narrow_cache(hid_t file, size_t most_bytes)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Fget_mdc_config(file, &config) < 0 || config.max_size <= most_bytes)
        return;
    config.set_initial_size = false;
    config.max_size = GB_MAX(most_bytes, config.min_size);
    H5Fset_mdc_config(file, &config);
}

static void prepare(void)
{
    H5dont_atexit();
    H5open();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    forbid_plugins();
    gb_hdf5_register_filters();
    file_access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_driver(file_access, gb_hdf5_driver_register(), NULL);
    H5Pset_cache(file_access, 0, CHUNK_CACHE_SLOTS, GB_MIB, 1.0);
    limit_metadata_cache(file_access);
#ifdef H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS
    /* Newer versions take a number that uses under half of its bits for damage, but the nbit filter is for
     * those. */
    H5Pset_relax_file_integrity_checks(file_access, H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS);
#endif
}

static hid_t open_bytes(const gb_parse *parse, gb_bytes bytes, bool is_endless)
{
    gb_hdf5_driver_offer(parse, bytes, is_endless);
    return H5Fopen(GB_HDF5_FILE_NAME, H5F_ACC_RDONLY, file_access);
}

void gb_hdf5_warm(void)
{
    if (file_access >= 0)
        return;
    prepare();
    /* Even a file that does not open gets a cache, whose large table then waits on a free list for the next.
     */
    H5set_free_list_limits(2 * GB_MIB, GB_MIB, 4 * GB_MIB, 256 * GB_KIB, 16 * GB_MIB, GB_MIB);
    GB_AUTO(gb_hid) file = open_bytes(NULL, GB_LITERAL("none"), false);
    (void)file;
    /* Version 1.10 sets up each of its parts on the first call to it, even one that fails. */
    H5Aclose(H5I_INVALID_HID);
    H5Dclose(H5I_INVALID_HID);
    H5Gclose(H5I_INVALID_HID);
    H5Oclose(H5I_INVALID_HID);
    H5Sclose(H5I_INVALID_HID);
    H5Eclear2(H5E_DEFAULT);
}

void gb_hdf5_version(gb_buffer *out)
{
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    H5get_libversion(&major, &minor, &release);
    gb_buffer_printf(out, "hdf5 %u.%u.%u\n", major, minor, release);
}

/* The library's own error classes are too coarse, so its wording is what tells these apart. */
static const struct {
    const char *words;
    const gb_code *code;
} causes[] = {
    {"family driver should be used", GB_EXTERNAL_HDF5_DRIVER},
    {"multi driver should be used", GB_EXTERNAL_HDF5_DRIVER},
    {"truncated file", GB_MALFORMED_TRUNCATED},
    {"incorrect metadata checksum", GB_MALFORMED_CHECKSUM},
    {"Fletcher32 checksum", GB_MALFORMED_CHECKSUM},
#if !H5_VERSION_GE(2, 0, 0)
    {"bad version number for datatype message", GB_UNSUPPORTED_HDF5_VERSION},
    {"bad version number for layout message", GB_UNSUPPORTED_HDF5_VERSION},
#endif
};

static herr_t take_innermost(unsigned depth, const H5E_error2_t *entry, void *context)
{
    gb_hdf5_error *error = context;
    if (depth > 0 || !entry->desc)
        return 0;
    snprintf(error->detail, sizeof error->detail, "%s", entry->desc);
    for (size_t i = 0; i < GB_COUNT(causes); i++) {
        if (strstr(entry->desc, causes[i].words))
            error->code = causes[i].code;
    }
    return 0;
}

gb_hdf5_error gb_hdf5_last_error(void)
{
    gb_hdf5_error error = {.code = GB_MALFORMED_HDF5};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, &error);
    return error;
}

/* The first file of a family looks cut short, and the library gives up on it before it learns why. */
static bool is_first_of_several(const gb_parse *parse, gb_bytes bytes)
{
    GB_AUTO(gb_hid) file = open_bytes(parse, bytes, true);
    return file < 0 && gb_hdf5_last_error().code == GB_EXTERNAL_HDF5_DRIVER;
}

hid_t gb_hdf5_open(gb_parse *parse, gb_bytes bytes)
{
    gb_hdf5_warm();
    hid_t file = open_bytes(parse, bytes, false);
    if (file >= 0)
        return file;
    gb_hdf5_error error = gb_hdf5_last_error();
    if (error.code == GB_MALFORMED_TRUNCATED && is_first_of_several(parse, bytes))
        gb_fail(parse, GB_EXTERNAL_HDF5_DRIVER, NULL, "its superblock asks for the family or multi driver");
    else
        gb_fail(parse, error.code, NULL, "%s", error.detail);
    return H5I_INVALID_HID;
}
