// The names by which users state how a text file is laid out. The first in each table leaves it to be inferred.
#pragma once

#include "base/names.hpp"
#include "io/array_files/array_file.hpp"

namespace certa::io {

inline constexpr auto decimal_mark_names =
    std::to_array<base::Named<char>>({{'\0', "auto"}, {'.', "point"}, {',', "comma"}});

inline constexpr auto delimiter_names = std::to_array<base::Named<char>>({
    {'\0', "auto"},
    {',', "comma"},
    {';', "semicolon"},
    {'\t', "tab"},
    {blank_delimiter, "space"},
    {'|', "bar"},
    {no_delimiter, "none"},
});

inline constexpr auto answer_names = std::to_array<base::Named<TextOptions::Answer>>({
    {TextOptions::Answer::automatic, "auto"},
    {TextOptions::Answer::yes, "yes"},
    {TextOptions::Answer::no, "no"},
});

inline constexpr auto empty_rows_names = std::to_array<base::Named<TextOptions::EmptyRows>>({
    {TextOptions::EmptyRows::automatic, "auto"},
    {TextOptions::EmptyRows::skip, "skip"},
    {TextOptions::EmptyRows::nan, "nan"},
});

}  // namespace certa::io
