#include "parsers/array/hdf5/driver.h"

#include "parsers/array/hdf5/relabel.h"
#include "parsers/core/memory.h"

#define LAST_ADDRESS ((haddr_t)INT64_MAX)
/* One of the driver numbers that the library leaves to applications. */
#define DRIVER_NUMBER 511

typedef struct {
    H5FD_t common; /* the library's part, which comes first */
    gb_bytes bytes;
    bool is_endless;
    haddr_t end_of_addresses;
    gb_buffer relabelled; /* the last block that was */
    haddr_t relabelled_address;
} memory_file;

static memory_file offered;

void gb_hdf5_driver_offer(gb_bytes bytes, bool is_endless)
{
    offered = (memory_file){.bytes = bytes, .is_endless = is_endless};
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

static void relabel(memory_file *file, haddr_t address, size_t size, uint8_t *to)
{
    if (gb_hdf5_relabel(gb_bytes_slice(file->bytes, address, SIZE_MAX), size, &file->relabelled))
        file->relabelled_address = address;
    gb_bytes part =
        gb_bytes_slice(gb_buffer_bytes(&file->relabelled), address - file->relabelled_address, size);
    if (part.size > 0)
        memcpy(to, part.data, part.size);
}

/* The library reads the superblock before it knows the file's length, and expects zeros past the end. */
static herr_t read_file(H5FD_t *common, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                        void *to)
{
    (void)transfer;
    gb_bytes part = gb_bytes_slice(((const memory_file *)common)->bytes, address, size);
    if (part.size < size && type == H5FD_MEM_DRAW)
        return -1;
    memcpy(to, part.data, part.size);
    memset((uint8_t *)to + part.size, 0, size - part.size);
    /* The blocks of a fractal heap come as those of a local one. */
    if (!H5_VERSION_GE(1, 12, 0) && (type == H5FD_MEM_OHDR || type == H5FD_MEM_LHEAP))
        relabel((memory_file *)common, address, size, to);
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
        .read = read_file,
        .write = refuse_write,
        .fl_map = H5FD_FLMAP_DICHOTOMY,
    };
    return H5FDregister(&driver);
}
