// mortise._native, which _native.pyi describes. The package's interface is written in Python, over this.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "interrupt.hpp"
#include "mortise/one_node.h"
#include "runs.hpp"
#include "sessions.hpp"
#include "tensors.hpp"

namespace mortise::python {
namespace {

using Path = std::filesystem::path;
using Strings = std::vector<std::string>;

template <class Handle>
auto AsReport(std::string (Handle::*report)() const) {
  return [report](const Handle& handle) { return DecodeText(MakeWithoutGil([&] { return (handle.*report)(); })); };
}

Host OpenHost(const std::vector<Path>& plugin_dirs, const Strings& store_options, const Strings& isolate,
              double store_timeout, const Path& probe_cache, bool probe, size_t threads, int log_level) {
  const HostOptions options{.plugin_directories = {plugin_dirs.begin(), plugin_dirs.end()},
                            .store_options = store_options,
                            .threads = threads,
                            .log = QueueLogMessage,
                            .log_level = static_cast<MortiseLogLevel>(log_level),
                            .isolate = isolate,
                            .store_timeout_seconds = store_timeout,
                            .probe_cache = probe_cache,
                            .skip_probe = !probe};
  return MakeWithoutGil([&] { return Host(options); });
}

Session OpenFile(const Host& host, const SessionOptions& options, const Path& model) {
  return MakeWithoutGil([&] { return Session(host, model, options); });
}

Session OpenBytes(const Host& host, const SessionOptions& options, const nb::bytes& model) {
  const std::string_view bytes(model.c_str(), model.size());
  return MakeWithoutGil([&] { return Session::FromMemory(host, bytes, options); });
}

// The names are bytes, since those in a model need not be UTF-8.
Session OpenFeeding(const Session& session, const std::vector<nb::bytes>& encoded_names) {
  std::vector<std::string> names;
  names.reserve(encoded_names.size());
  for (const nb::bytes& name : encoded_names) names.emplace_back(name.c_str(), name.size());
  return MakeWithoutGil([&] { return session.Feeding(names); });
}

void CompileFile(const Host& host, const SessionOptions& options, const Path& model, const Path& output) {
  WithoutGil([&] { Compile(host, model, output, options); });
}

nb::dict DescribeFile(const Host& host, const SessionOptions& options, const Path& model) {
  const MortiseModelDesc* desc = nullptr;
  WithoutGil([&] {
    detail::Check(MortiseModelDescLoad(host.get(), model.c_str(), detail::PlainOptions(options).get(), &desc));
  });
  return DescToPython(*std::shared_ptr<const MortiseModelDesc>(desc, MortiseModelDescRelease));
}

nb::object DumpedArray(const Dump& dump, size_t position) {
  Tensors tensors(1);
  detail::Check(MortiseDumpTensor(dump.get(), position, tensors.data()));
  return tensors.Take(0);
}

nb::str CompareToPython(const Session& session, const nb::iterable& samples, const std::string& store,
                        const Path& against, const std::string& reference, std::optional<double> rtol,
                        std::optional<double> atol, size_t top_k, const Path& failure_dir) {
  return DecodeText(CompareSamples(session, {store, against, reference, rtol, atol, top_k, failure_dir}, samples));
}

nb::dict OptionTypes() {
  constexpr std::array kNames{"switch", "count", "text", "names"};  // By MortiseOptionType.
  nb::dict types;
  for (size_t i = 0; const MortiseOptionInfo* option = MortiseSessionOptionInfo(i); ++i)
    types[option->key] = kNames.at(option->type);
  return types;
}

// They are bytes, since a path need not be UTF-8.
void MakeSessionOptions(SessionOptions* options, const nb::list& key_values, const nb::dict& initializers) {
  std::vector<std::string> texts;
  for (const nb::handle item : key_values) {
    const auto bytes = nb::cast<nb::bytes>(item);
    texts.emplace_back(bytes.c_str(), bytes.size());
  }
  // The options keep the dict alive, and so the arrays.
  const auto tensors = std::make_shared<Tensors>(initializers.size());
  std::vector<std::pair<std::string, Tensor>> named;
  for (const auto [name, value] : initializers) {
    const size_t position = named.size();
    tensors->Borrow(position, value, nullptr);
    named.emplace_back(nb::cast<std::string>(name), std::shared_ptr<MortiseTensor>(tensors, tensors->data()[position]));
  }
  std::construct_at(options, SessionOptions{.key_values = std::move(texts), .initializers = std::move(named)});
}

void Bind(nb::module_& module) {
  using nb::literals::operator""_a;
  ImportNumPy();
  TranslateErrors();
  RememberMainThread();
  // A session that a daemon thread holds at exit is not a leak.
  nb::set_leak_warnings(false);

  module.attr("version") = MortiseVersion();
  module.def("onnx_opset", MortiseOnnxOpset);
  module.def("view_dlpack", ViewDlpack);
  module.def("offer_dlpack", OfferDlpack);
  module.def("option_types", OptionTypes);
  nb::class_<SessionOptions>(module, "SessionOptions").def("__init__", MakeSessionOptions, nb::keep_alive<1, 3>());
  nb::class_<StopSwitch>(module, "StopSwitch")
      .def(nb::init<>())
      .def_prop_rw("is_on", &StopSwitch::is_on, &StopSwitch::Set);
  BindTensor(module);
  nb::class_<State>(module, "State")
      .def("reset", [](const State& state) { WithoutGil([&] { state.Reset(); }); })
      .def("is_lost", [](const State& state) { return MakeWithoutGil([&] { return state.is_lost(); }); });
  nb::class_<Session>(module, "Session")
      .def("run", RunSession)
      .def("run_with", RunSessionWith, "inputs"_a, "time_limit_seconds"_a, "state"_a.none(), "outputs"_a,
           "stop"_a.none())
      .def("allocate", AllocateTensor)
      .def("state", &Session::state)
      .def("new_state", &Session::NewState)
      .def("read_state", ReadState)
      .def("write_state", WriteState, "state"_a, "position"_a, "value"_a.none())
      .def("feeding", OpenFeeding)
      .def("compare", CompareToPython, "samples"_a, "store"_a, "against"_a, "reference"_a, "rtol"_a.none(),
           "atol"_a.none(), "top_k"_a, "failure_dir"_a)
      .def("desc", [](const Session& session) { return DescToPython(*MortiseSessionDesc(session.get())); })
      .def("explain", AsReport(&Session::ExplainJson))
      .def("statistics", AsReport(&Session::StatisticsJson))
      .def("profile", AsReport(&Session::ProfileJson));
  nb::class_<Dump>(module, "Dump").def("report", AsReport(&Dump::ReportJson)).def("array", DumpedArray);
  nb::class_<Host>(module, "Host", nb::is_weak_referenceable())
      .def_static("open", OpenHost)
      .def("plugins", AsReport(&Host::PluginsJson))
      .def("open_file", OpenFile)
      .def("open_bytes", OpenBytes)
      .def("open_node", SessionForNode)
      .def("open_dump",
           [](const Host& host, const Path& file) { return MakeWithoutGil([&] { return Dump(host, file); }); })
      .def("compile", CompileFile)
      .def("describe", DescribeFile);
}

}  // namespace
}  // namespace mortise::python

NB_MODULE(_native, module) { mortise::python::Bind(module); }
