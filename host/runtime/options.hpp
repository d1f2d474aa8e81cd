// The options of a session. One row here gives an option its key in the C and C++ APIs, its flag and its keyword in
// Python.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace mortise::host {

// In the order of OptionValue's alternatives, and numbered like MortiseOptionType.
enum class OptionType { kSwitch, kCount, kText, kNames };
using OptionValue = std::variant<bool, size_t, std::string, std::vector<std::string>>;

struct OptionRow {
  const char* key;
  OptionType type;
  const char* fallback = "";  // The default, written as a user would. Empty is false, 0, no text or no names.
  // A compiled model remembers it. Opened with the default, it keeps its own value. Any other compiles it again.
  bool is_saved = false;
  // Commands take their flags by heading. An option without one has a flag that the command makes itself, or none.
  const char* heading = nullptr;
  const char* value_name = nullptr;  // In the help of the flag. Null for a switch.
  const char* flag = nullptr;        // If it is not the key with dashes, after "no-" for a switch that is on.
  const char* help;
};

namespace option_table {

using enum OptionType;

inline constexpr const char* kPlacement = "Placement";
inline constexpr const char* kShapes = "Shapes";
inline constexpr const char* kWatching = "Watching a run";

// clang-format off
inline constexpr OptionRow kRows[] = {
    {.key = "prefer", .type = kNames, .is_saved = true, .heading = kPlacement, .value_name = "S",
     .help = "Ask store S first"},
    {.key = "exclude", .type = kNames, .is_saved = true, .heading = kPlacement, .value_name = "S",
     .help = "Never ask store S"},
    {.key = "require", .type = kNames, .is_saved = true, .heading = kPlacement, .value_name = "S",
     .help = "Prefer S, and fail if real work falls to another store"},
    {.key = "device", .type = kNames, .heading = kPlacement, .value_name = "[S=]N",
     .help = "Use device N of store S, or of every store that has devices"},
    {.key = "target", .type = kNames, .heading = kPlacement, .value_name = "[S=]NAME",
     .help = "Compile for this model of a store's device, which need not be here. Nothing can then be run"},
    {.key = "precision", .type = kText, .is_saved = true, .heading = kPlacement, .value_name = "P",
     .help = "What stores may lower float32 to: fp32 (the default), bf16 or fp16"},
    {.key = "optimize", .type = kSwitch, .fallback = "true", .is_saved = true, .heading = kPlacement,
     .help = "Fold constants, rewrite and fuse"},
    {.key = "recompile", .type = kSwitch, .fallback = "true", .heading = kPlacement,
     .help = "Compile a .mtm file again if it does not suit the stores"},
    {.key = "map_file", .type = kSwitch, .heading = kPlacement,
     .help = "Use the weights of a .mtm file where they lie, and share them between processes. Nothing may then write to it"},
    {.key = "fall_back", .type = kSwitch,
     .help = "Finish a run on the other stores if one is lost"},
    {.key = "threads", .type = kCount, .is_saved = true,
     .help = "Compute on this many of the host's threads, or on all of them if it is 0"},
    {.key = "strip", .type = kSwitch,
     .help = "Leave the original weights out of a compiled model"},

    {.key = "entry", .type = kCount, .heading = kShapes, .value_name = "K",
     .help = "Which entry of a single-op file, counted from 0"},
    {.key = "input_shapes", .type = kText, .heading = kShapes, .value_name = "SHAPES", .flag = "input_shape",
     .help = "Fix or bound open dimensions, as in \"a:1,3,224,224;b:-1,4~64\""},
    {.key = "dynamic_batch_size", .type = kText, .heading = kShapes, .value_name = "GEARS", .flag = "dynamic_batch_size",
     .help = "Compile for just these sizes of the first dimension, as in 1,2,4"},
    {.key = "dynamic_image_size", .type = kText, .heading = kShapes, .value_name = "GEARS", .flag = "dynamic_image_size",
     .help = "Compile for just these heights and widths, as in \"416,416;832,832\""},
    {.key = "dynamic_dims", .type = kText, .heading = kShapes, .value_name = "GEARS", .flag = "dynamic_dims",
     .help = "Compile for just these sizes of all open dimensions, as in \"20,1;40,2\""},

    {.key = "dim_sizes", .type = kNames,
     .help = "Each is NAME=SIZE: fix every open dimension of an input that has that name"},
    {.key = "denoted_dim_sizes", .type = kNames,
     .help = "The same by ONNX's denotation, as in DATA_BATCH=1"},
    {.key = "any_rank", .type = kNames,
     .help = "Drop the declared shape of this input"},
    {.key = "seed", .type = kCount,
     .help = "Seed the random operators that have no seed of their own. 0 is none"},
    {.key = "data_folder", .type = kText,
     .help = "Find external data in this folder, instead of the model's"},

    {.key = "state", .type = kNames,
     .help = "Each is INPUT=OUTPUT: carry that output to that input of the next run. A * in both stands for the same text"},
    {.key = "state_capacity", .type = kCount,
     .help = "The most that a state may grow to along an axis, such as a cache's tokens. 0 is no limit"},

    {.key = "dump_file", .type = kText, .heading = kWatching, .value_name = "ACL.JSON", .flag = "dump",
     .help = "Dump tensors as that file says"},
    {.key = "dump_json", .type = kText,
     .help = "Dump tensors as this text of an acl.json says"},
    {.key = "check_finite", .type = kSwitch, .heading = kWatching,
     .help = "Stop at the first node that makes a NaN or an infinity"},
    {.key = "profile", .type = kSwitch,
     .help = "Keep the times of phases and tasks"},
};
// clang-format on

}  // namespace option_table

inline constexpr auto& kOptionRows = option_table::kRows;

// A key in the source. One that the table lacks, or has with another type, does not compile.
template <OptionType Type>
struct OptionKey {
  // NOLINTNEXTLINE(google-explicit-constructor): callers write the key as a string.
  consteval OptionKey(const char* key) {
    while (std::string_view(kOptionRows[row].key) != key || kOptionRows[row].type != Type) ++row;
  }

  size_t row = 0;
};

// A value for every row, which starts as its default.
class Options {
 public:
  Options();

  // Throws an error that names the key and what it takes. A name is added to those that the option has.
  void Set(std::string_view key, std::string_view text);
  // The same for "KEY=VALUE".
  void Set(std::string_view key_value);
  // What gives the saved options their values, each as "KEY=VALUE".
  std::vector<std::string> SavedKeyValues() const;
  // Gives each saved option that is at its default the value that `saved` has.
  void InheritSaved(const Options& saved);

  auto& is_on(this auto& self, OptionKey<OptionType::kSwitch> key) { return std::get<0>(self.values_[key.row]); }
  auto& count(this auto& self, OptionKey<OptionType::kCount> key) { return std::get<1>(self.values_[key.row]); }
  auto& text(this auto& self, OptionKey<OptionType::kText> key) { return std::get<2>(self.values_[key.row]); }
  auto& names(this auto& self, OptionKey<OptionType::kNames> key) { return std::get<3>(self.values_[key.row]); }

 private:
  std::array<OptionValue, std::size(kOptionRows)> values_;
};

// "fp32" for none. Throws unless it is one that the option "precision" takes.
std::string CheckedPrecision(const std::string& name);

}  // namespace mortise::host
