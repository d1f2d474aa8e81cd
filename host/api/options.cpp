// The table of options, as the C API shows it and fills it in.
#include "api/open.hpp"

namespace mortise::host {
namespace {

// The fields of the struct are those of release 1.0. Later options have only their keys.
void ReadFields(const MortiseSessionOptions& given, Options& options) {
  options.names("prefer") = ReadList(given.prefer);
  options.names("exclude") = ReadList(given.exclude);
  options.names("require") = ReadList(given.require);
  options.text("precision") = TextOf(given.precision);
  options.text("input_shapes") = TextOf(given.input_shapes);
  options.count("threads") = given.threads;
  options.is_on("optimize") = given.no_optimize == 0;
  options.count("entry") = given.entry;
  options.text("dynamic_batch_size") = TextOf(given.dynamic_batch_size);
  options.text("dynamic_image_size") = TextOf(given.dynamic_image_size);
  options.text("dynamic_dims") = TextOf(given.dynamic_dims);
  options.is_on("recompile") = given.no_recompile == 0;
  options.is_on("strip") = given.strip != 0;
  options.is_on("fall_back") = given.fall_back != 0;
  options.text("dump_file") = TextOf(given.dump_file);
  options.text("dump_json") = TextOf(given.dump_json);
  options.is_on("check_finite") = given.check_finite != 0;
  options.is_on("profile") = given.profile != 0;
}

constexpr MortiseOptionInfo InfoOf(const OptionRow& row) {
  return {sizeof(MortiseOptionInfo),
          row.key,
          std::to_underlying(row.type),
          row.is_saved ? 1 : 0,
          row.fallback,
          row.help,
          row.heading,
          row.flag,
          row.value_name};
}

}  // namespace

Options ReadSessionOptions(const MortiseSessionOptions* plain) {
  const MortiseSessionOptions given = ReadOptions(plain);
  Options options;
  ReadFields(given, options);
  for (const std::string& key_value : ReadList(given.key_values)) options.Set(key_value);
  return options;
}

OnnxEdits ReadOnnxEdits(const MortiseSessionOptions* plain) {
  const MortiseSessionOptions given = ReadOptions(plain);
  const Options options = ReadSessionOptions(plain);
  OnnxEdits edits{options.names("dim_sizes"), options.names("denoted_dim_sizes"), options.names("any_rank"),
                  options.count("seed"), options.text("data_folder")};
  const std::vector<std::string> names = ReadList(given.initializer_names);
  for (size_t i = 0; i < names.size(); ++i) {
    const PlacedTensor& value = NotNull((&NotNull(given.initializers, "initializers"))[i], "initializers").placed;
    if (value.tensor.type.kind != 0 || IsMap(value.tensor.data_type()))
      Reject("initializer '", names[i], "' is given as ", ToString(value.tensor.type), "; wanted a tensor");
    edits.initializers[names[i]] = value.OnHost().Clone();
  }
  return edits;
}

}  // namespace mortise::host

const MortiseOptionInfo* MortiseSessionOptionInfo(size_t position) {
  using namespace mortise::host;
  static constexpr auto kInfos = [] {
    std::array<MortiseOptionInfo, std::size(kOptionRows)> infos{};
    std::ranges::transform(kOptionRows, infos.begin(), InfoOf);
    return infos;
  }();
  return position < kInfos.size() ? &kInfos[position] : nullptr;
}
