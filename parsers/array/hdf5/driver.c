#include "parsers/array/hdf5/driver.h"

#include "parsers/array/hdf5/relabel.h"
#include "parsers/core/memory.h"
#include "parsers/core/ranges.h"
#include "parsers/text/text.h"
#include "worker/base/cursor.h"

#define LAST_ADDRESS ((haddr_t)INT64_MAX)
/* One of the driver numbers that the library leaves to applications. */
#define DRIVER_NUMBER 511
#define FIRST_HEAP_READ_BYTES 4096
#define HEAP_HEADER_BYTES 16
#define FRACTAL_HEAP_MAGIC "FRHP"

typedef struct {
    H5FD_t common; /* the library's part, which comes first */
    const gb_parse *parse;
    gb_bytes bytes;
    bool is_endless;
    haddr_t end_of_addresses;
    gb_buffer relabelled; /* the last block that was */
    haddr_t relabelled_address;
    gb_buffer fractal_heaps; /* the offsets of the headers that were read */
} memory_file;

static memory_file offered;

void gb_hdf5_driver_offer(const gb_parse *parse, gb_bytes bytes, bool is_endless)
{
    offered = (memory_file){.parse = parse, .bytes = bytes, .is_endless = is_endless};
}

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t last_address)
{
    (void)name;
    (void)access;
    (void)last_address;
    if (!offered.bytes.data || (flags & H5F_ACC_RDWR))
        return NULL;
    memory_file *file = gb_alloc(1, sizeof *file);
    *file = offered;
    offered = (memory_file){0};
    return &file->common;
}

static herr_t close_file(H5FD_t *file)
{
    gb_buffer_clear(&((memory_file *)file)->relabelled);
    gb_buffer_clear(&((memory_file *)file)->fractal_heaps);
    free(file);
    return 0;
}

static haddr_t get_end_of_addresses(const H5FD_t *file, H5FD_mem_t type)
{
    (void)type;
    return ((const memory_file *)file)->end_of_addresses;
}

static herr_t set_end_of_addresses(H5FD_t *file, H5FD_mem_t type, haddr_t address)
{
    (void)type;
    ((memory_file *)file)->end_of_addresses = address;
    return 0;
}

static haddr_t get_end_of_file(const H5FD_t *common, H5FD_mem_t type)
{
    (void)type;
    const memory_file *file = (const memory_file *)common;
    return file->is_endless ? LAST_ADDRESS : file->bytes.size;
}

/* HDF5 1.10 loops for ever on a global heap with a free block of no size, and reads past the end of one whose
 * object is too long. Heaps come to the driver as raw data, so one is known by how it is first asked for. */
static bool is_damaged_heap(const gb_parse *parse, gb_bytes rest, size_t asked)
{
    gb_cursor objects = gb_cursor_over(rest);
    uint64_t size;
    struct {
        uint16_t index; /* 0 for the free block, whose size counts this header */
        uint64_t size;
    } object;
    if (asked != FIRST_HEAP_READ_BYTES || !gb_cursor_accept(&objects, GB_LITERAL("GCOL\1\0\0\0")) ||
        !gb_cursor_le64(&objects, &size))
        return false;
    gb_fetch_ahead(parse, gb_bytes_slice(rest, 0, size));
    objects = gb_cursor_over(gb_bytes_slice(gb_bytes_slice(rest, 0, size), HEAP_HEADER_BYTES, SIZE_MAX));
    while (gb_cursor_copy(&objects, &object, sizeof object)) {
        if (object.index == 0 && object.size < sizeof object)
            return true;
        if (object.index == 0 && !gb_cursor_skip(&objects, object.size - sizeof object))
            return object.size > size;
        if (object.index > 0 && !gb_cursor_skip(&objects, object.size))
            return true;
        if (object.index > 0 && !gb_cursor_skip(&objects, -object.size % 8))
            return false;
    }
    return false;
}

static herr_t fail_read(const char *problem)
{
    H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s", problem);
    return -1;
}

static void relabel(memory_file *file, haddr_t address, size_t size, uint8_t *to)
{
    if (gb_hdf5_relabel(file->parse, gb_bytes_slice(file->bytes, address, SIZE_MAX), size, &file->relabelled))
        file->relabelled_address = address;
    gb_bytes part =
        gb_bytes_slice(gb_buffer_bytes(&file->relabelled), address - file->relabelled_address, size);
    if (part.size > 0)
        memcpy(to, part.data, part.size);
}

/* A header need not be read by itself: it may come within an image of the library's cache. */
static void list_fractal_heaps(memory_file *file, gb_bytes part)
{
    for (size_t at; (at = gb_text_find(part, FRACTAL_HEAP_MAGIC)) != SIZE_MAX;) {
        size_t offset = (size_t)(part.data - file->bytes.data) + at;
        gb_buffer_add(&file->fractal_heaps, &offset, sizeof offset);
        part = gb_bytes_slice(part, at + strlen(FRACTAL_HEAP_MAGIC), SIZE_MAX);
    }
}

static herr_t get_handle(H5FD_t *file, hid_t access, void **ret_handle)
{
    (void)access;
    *ret_handle = file;
    return 0;
}

const gb_buffer *gb_hdf5_driver_fractal_heaps(hid_t file)
{
    void *handle;
    if (H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) < 0)
        return NULL;
    return &((memory_file *)handle)->fractal_heaps;
}

/* The library reads the superblock before it knows the file's length, and expects zeros past the end. */
static herr_t read_file(H5FD_t *common, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                        void *to)
{
    (void)transfer;
    memory_file *file = (memory_file *)common;
    gb_bytes part = gb_bytes_slice(file->bytes, address, size);
    if (file->parse)
        gb_fetch_ahead(file->parse, part);
    if (part.size < size && type == H5FD_MEM_DRAW)
        return fail_read("values lie past the end of the file");
    if (type == H5FD_MEM_DRAW &&
        is_damaged_heap(file->parse, gb_bytes_slice(file->bytes, address, SIZE_MAX), size))
        return fail_read("the objects of a global heap do not fit it");
    if (part.size > 0)
        memcpy(to, part.data, part.size);
    memset((uint8_t *)to + part.size, 0, size - part.size);
    if (type != H5FD_MEM_DRAW)
        list_fractal_heaps(file, part);
    /* The blocks of a fractal heap come as those of a local one. */
    if (!H5_VERSION_GE(1, 12, 0) && (type == H5FD_MEM_OHDR || type == H5FD_MEM_LHEAP))
        relabel(file, address, size, to);
    return 0;
}

static herr_t refuse_write(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                           const void *from)
{
    (void)file;
    (void)type;
    (void)transfer;
    (void)address;
    (void)size;
    (void)from;
    return -1;
}

hid_t gb_hdf5_driver_register(void)
{
    static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
        .version = H5FD_CLASS_VERSION,
        .value = DRIVER_NUMBER,
#endif
        .name = "glovebox",
        .maxaddr = LAST_ADDRESS,
        .fc_degree = H5F_CLOSE_STRONG,
        .open = open_file,
        .close = close_file,
        .get_eoa = get_end_of_addresses,
        .set_eoa = set_end_of_addresses,
        .get_eof = get_end_of_file,
        .get_handle = get_handle,
        .read = read_file,
        .write = refuse_write,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    return H5FDregister(&driver);
}
