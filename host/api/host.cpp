#include "api/handles.hpp"
#include "registry/registry.hpp"

using namespace mortise::host;

namespace {

void AddStoreOption(const std::string& text, RegistryOptions& options) {
  const size_t dot = text.find('.');
  const size_t equals = text.find('=');
  if (dot == 0 || equals == std::string::npos || dot >= equals - 1 || equals == 0) {
    Reject("the store option '", text, "' is not written as STORE.KEY=VALUE");
  }
  const std::string key = text.substr(dot + 1, equals - dot - 1);
  if (key.starts_with("mortise.") || key == MORTISE_OPTION_SESSION_ID) {
    Reject("the store option '", text, "' has a key that only the host may set");
  }
  options.store_options[text.substr(0, dot)][key] = text.substr(equals + 1);
}

}  // namespace

RegistryOptions mortise::host::ReadHostOptions(const MortiseHostOptions* plain) {
  const MortiseHostOptions given = ReadOptions(plain);
  RegistryOptions options{.read_plugin_path = given.read_plugin_path != 0,
                          .skip_shipped_stores = given.skip_shipped_stores != 0,
                          .threads = given.threads,
                          .log_level = static_cast<MortiseLogLevel>(given.log_level),
                          .isolate = ReadList(given.isolate),
                          .probes = given.skip_probe == 0,
                          .probe_cache = TextOf(given.probe_cache)};
  if (given.store_timeout_seconds > 0) options.store_time_limit = Seconds(given.store_timeout_seconds);
  options.directories.append_range(ReadList(given.plugin_directories));
  for (const std::string& text : ReadList(given.store_options)) AddStoreOption(text, options);
  if (given.log != nullptr) {
    options.log_callback = [log = given.log, context = given.log_context](MortiseLogLevel level, const std::string& tag,
                                                                          const std::string& message) {
      log(context, level, tag.c_str(), message.c_str());
    };
  }
  return options;
}

MortiseStatus* MortiseHostCreate(const MortiseHostOptions* options, MortiseHost** host) {
  return Guarded([&] {
    MortiseHost*& result = NotNull(host, "host");
    const auto live = std::make_shared<const LiveRegistry>(ReadHostOptions(options));
    result = new MortiseHost{[live] { return live->Current(); }};
  });
}

void MortiseHostRelease(MortiseHost* host) { delete host; }
