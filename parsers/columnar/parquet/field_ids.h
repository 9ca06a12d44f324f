/* The ids that parquet.thrift gives to the fields of its structures, for the reader and the writer. The names
 * are short, so only source files include this. */
#pragma once

/* FileMetaData */
enum {
    FILE_VERSION = 1,
    FILE_SCHEMA,
    FILE_ROWS,
    FILE_GROUPS,
    FILE_PROPERTIES,
    FILE_WRITER,
    FILE_ORDERS,
    FILE_ENCRYPTION,
};

/* SchemaElement */
enum {
    ELEMENT_TYPE = 1,
    ELEMENT_LENGTH,
    ELEMENT_REPETITION,
    ELEMENT_NAME,
    ELEMENT_CHILD_COUNT,
    ELEMENT_CONVERTED_TYPE,
    ELEMENT_SCALE,
    ELEMENT_PRECISION,
    ELEMENT_LOGICAL_TYPE = 10,
};

/* KeyValue */
enum {
    PROPERTY_KEY = 1,
    PROPERTY_VALUE,
};

/* RowGroup */
enum {
    GROUP_CHUNKS = 1,
    GROUP_PLAIN_SIZE,
    GROUP_ROWS,
    GROUP_SORTING,
    GROUP_OFFSET,
    GROUP_SIZE,
};

/* ColumnChunk */
enum {
    CHUNK_FILE_PATH = 1,
    CHUNK_FILE_OFFSET,
    CHUNK_COLUMN,
    CHUNK_OFFSET_INDEX_START,
    CHUNK_OFFSET_INDEX_SIZE,
    CHUNK_COLUMN_INDEX_START,
    CHUNK_COLUMN_INDEX_SIZE,
    CHUNK_ENCRYPTION,
};

/* ColumnMetaData */
enum {
    COLUMN_TYPE = 1,
    COLUMN_ENCODINGS,
    COLUMN_PATH,
    COLUMN_CODEC,
    COLUMN_VALUES,
    COLUMN_PLAIN_SIZE,
    COLUMN_SIZE,
    COLUMN_PROPERTIES,
    COLUMN_DATA_OFFSET,
    COLUMN_DICTIONARY_OFFSET = 11,
    COLUMN_STATISTICS,
    COLUMN_PAGE_COUNTS,
    COLUMN_SIZES = 16,
    COLUMN_GEOSPATIAL,
};

/* SizeStatistics */
enum {
    SIZES_REPETITIONS = 2,
    SIZES_DEFINITIONS,
};

/* GeospatialStatistics */
enum {
    GEOSPATIAL_TYPES = 2,
};

/* Statistics */
enum {
    STATISTICS_NULLS = 3,
    STATISTICS_GREATEST = 5,
    STATISTICS_LEAST,
    STATISTICS_GREATEST_IS_EXACT,
    STATISTICS_LEAST_IS_EXACT,
    STATISTICS_NANS,
};

/* ColumnIndex */
enum {
    INDEX_NULL_PAGES = 1,
    INDEX_LEAST,
    INDEX_GREATEST,
    INDEX_ORDER,
    INDEX_NULLS,
};

/* PageLocation */
enum {
    LOCATION_OFFSET = 1,
    LOCATION_SIZE,
    LOCATION_FIRST_ROW,
};

/* PageHeader */
enum {
    PAGE_KIND = 1,
    PAGE_PLAIN_SIZE,
    PAGE_STORED_SIZE,
    PAGE_CHECKSUM,
    PAGE_DATA,
    PAGE_DICTIONARY = 7,
    PAGE_DATA_V2,
};

/* DataPageHeader. A DictionaryPageHeader has the first two of these. */
enum {
    DATA_VALUES = 1,
    DATA_ENCODING,
    DATA_DEFINITION_ENCODING,
    DATA_REPETITION_ENCODING,
};

/* DataPageHeaderV2 */
enum {
    V2_ENCODING = 4,
    V2_DEFINITION_SIZE,
    V2_REPETITION_SIZE,
    V2_IS_COMPRESSED,
};
