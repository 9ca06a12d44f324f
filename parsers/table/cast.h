/* Converting a column to the wider type that merging gave it. */
#pragma once

#include "parsers/table/builder.h"

/* Whether the types are the same. The names that count are those of a struct's fields. */
bool gb_types_equal(const gb_field *a, const gb_field *b);
/* Adds the whole column to the builder. False if the builder's type cannot hold one of its values. */
GB_MUST_USE bool gb_cast(gb_builder *to, const gb_field *from, const gb_column *column);

GB_MUST_USE bool gb_cast_integer(gb_builder *to, __int128 value);

bool gb_type_is_integer(gb_type type);
bool gb_type_is_float(gb_type type);
/* A value of an integer type, or the ticks of a date, time, timestamp or duration. */
__int128 gb_column_integer(const gb_field *field, const gb_column *column, size_t index);
/* A value of those types, or of a float or decimal type, as the nearest double. */
double gb_column_number(const gb_field *field, const gb_column *column, size_t index);
