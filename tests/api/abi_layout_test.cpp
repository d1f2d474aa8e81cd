// The ABI and the API only grow. A new field adds an offset at the end and raises a size; no number here may otherwise
// change.
#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "mortise/abi.h"
#include "mortise/check.h"
#include "mortise/diagnostics.h"
#include "mortise/one_node.h"
#include "mortise/single_op.h"

namespace {

using Sizes = std::vector<ptrdiff_t>;

template <class Struct, class... Fields>
Sizes Offsets(Fields Struct::*... fields) {
  const Struct object{};
  return {(reinterpret_cast<const char*>(&(object.*fields)) - reinterpret_cast<const char*>(&object))...};
}

}  // namespace

TEST_CASE("Every struct of the ABI keeps its layout") {
  CHECK(sizeof(MortiseThreadPool) == 32);
  CHECK(Offsets(&MortiseThreadPool::struct_size, &MortiseThreadPool::context, &MortiseThreadPool::thread_count,
                &MortiseThreadPool::parallel_for) == Sizes{0, 8, 16, 24});

  CHECK(sizeof(MortiseServices) == 96);
  CHECK(Offsets(&MortiseServices::struct_size, &MortiseServices::abi_major, &MortiseServices::abi_minor,
                &MortiseServices::context, &MortiseServices::make_status, &MortiseServices::log,
                &MortiseServices::allocate, &MortiseServices::deallocate, &MortiseServices::pool,
                &MortiseServices::log_level, &MortiseServices::status_code, &MortiseServices::status_message,
                &MortiseServices::release_status) == Sizes{0, 8, 12, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88});

  CHECK(sizeof(MortiseOptions) == 32);
  CHECK(Offsets(&MortiseOptions::struct_size, &MortiseOptions::keys, &MortiseOptions::values, &MortiseOptions::count) ==
        Sizes{0, 8, 16, 24});

  CHECK(sizeof(MortiseValue) == 80);
  CHECK(Offsets(&MortiseValue::struct_size, &MortiseValue::name, &MortiseValue::id, &MortiseValue::flags,
                &MortiseValue::data_type, &MortiseValue::format, &MortiseValue::rank, &MortiseValue::dims,
                &MortiseValue::memory_space, &MortiseValue::handle, &MortiseValue::offset,
                &MortiseValue::byte_size) == Sizes{0, 8, 16, 24, 28, 32, 36, 40, 48, 56, 64, 72});

  CHECK(sizeof(MortiseAttribute) == 32);
  CHECK(Offsets(&MortiseAttribute::struct_size, &MortiseAttribute::name, &MortiseAttribute::type,
                &MortiseAttribute::value) == Sizes{0, 8, 16, 24});

  CHECK(sizeof(MortiseNode) == 128);
  CHECK(Offsets(&MortiseNode::struct_size, &MortiseNode::name, &MortiseNode::domain, &MortiseNode::op_type,
                &MortiseNode::version, &MortiseNode::flags, &MortiseNode::inputs, &MortiseNode::input_count,
                &MortiseNode::outputs, &MortiseNode::output_count, &MortiseNode::attributes,
                &MortiseNode::attribute_count, &MortiseNode::body, &MortiseNode::compiled, &MortiseNode::compiled_size,
                &MortiseNode::planned, &MortiseNode::planned_size) ==
        Sizes{0, 8, 16, 24, 32, 36, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120});

  CHECK(sizeof(MortiseGraph) == 24);
  CHECK(Offsets(&MortiseGraph::struct_size, &MortiseGraph::nodes, &MortiseGraph::node_count) == Sizes{0, 8, 16});

  CHECK(sizeof(MortiseWriter) == 40);
  CHECK(Offsets(&MortiseWriter::struct_size, &MortiseWriter::context, &MortiseWriter::write,
                &MortiseWriter::request_constant, &MortiseWriter::release_input) == Sizes{0, 8, 16, 24, 32});

  CHECK(sizeof(MortiseInputParam) == 32);
  CHECK(Offsets(&MortiseInputParam::struct_size, &MortiseInputParam::format, &MortiseInputParam::memory_space,
                &MortiseInputParam::unread, &MortiseInputParam::inside_output,
                &MortiseInputParam::inside_offset) == Sizes{0, 8, 12, 16, 20, 24});

  CHECK(sizeof(MortiseOutputParam) == 40);
  CHECK(Offsets(&MortiseOutputParam::struct_size, &MortiseOutputParam::format, &MortiseOutputParam::memory_space,
                &MortiseOutputParam::byte_size, &MortiseOutputParam::alignment, &MortiseOutputParam::alias,
                &MortiseOutputParam::alias_input) == Sizes{0, 8, 12, 16, 24, 32, 36});

  CHECK(sizeof(MortiseRunningParam) == 40);
  CHECK(Offsets(&MortiseRunningParam::struct_size, &MortiseRunningParam::inputs, &MortiseRunningParam::outputs,
                &MortiseRunningParam::workspace_size, &MortiseRunningParam::workspace_memory_space,
                &MortiseRunningParam::compute_type) == Sizes{0, 8, 16, 24, 32, 36});

  CHECK(sizeof(MortiseRunContext) == 32);
  CHECK(Offsets(&MortiseRunContext::struct_size, &MortiseRunContext::stream, &MortiseRunContext::pool,
                &MortiseRunContext::cancelled) == Sizes{0, 8, 16, 24});

  CHECK(sizeof(MortiseLaunch) == 64);
  CHECK(Offsets(&MortiseLaunch::struct_size, &MortiseLaunch::inputs, &MortiseLaunch::input_count,
                &MortiseLaunch::outputs, &MortiseLaunch::output_count, &MortiseLaunch::workspace,
                &MortiseLaunch::context, &MortiseLaunch::id) == Sizes{0, 8, 16, 24, 32, 40, 48, 56});

  CHECK(sizeof(MortiseTask) == 32);
  CHECK(Offsets(&MortiseTask::struct_size, &MortiseTask::self, &MortiseTask::launch, &MortiseTask::release) ==
        Sizes{0, 8, 16, 24});

  CHECK(sizeof(MortiseResultSummary) == 48);
  CHECK(Offsets(&MortiseResultSummary::struct_size, &MortiseResultSummary::shape_data_ptr,
                &MortiseResultSummary::shape_data_size, &MortiseResultSummary::raw_data_ptr,
                &MortiseResultSummary::raw_data_size, &MortiseResultSummary::flags) == Sizes{0, 8, 16, 24, 32, 40});

  CHECK(sizeof(MortiseOpInfo) == 40);
  CHECK(Offsets(&MortiseOpInfo::struct_size, &MortiseOpInfo::domain, &MortiseOpInfo::op_type,
                &MortiseOpInfo::min_version, &MortiseOpInfo::max_version, &MortiseOpInfo::cost,
                &MortiseOpInfo::flags) == Sizes{0, 8, 16, 24, 28, 32, 36});

  CHECK(sizeof(MortiseStore) == 168);
  CHECK(Offsets(&MortiseStore::struct_size, &MortiseStore::self, &MortiseStore::name, &MortiseStore::version,
                &MortiseStore::compatibility_key, &MortiseStore::flags, &MortiseStore::max_concurrent_runs,
                &MortiseStore::initialize, &MortiseStore::finalize, &MortiseStore::get_all_ops_kernel_info,
                &MortiseStore::create_session, &MortiseStore::destroy_session, &MortiseStore::check_supported,
                &MortiseStore::check_accuracy_supported, &MortiseStore::compile_op,
                &MortiseStore::calc_op_running_param, &MortiseStore::generate_task, &MortiseStore::load_task,
                &MortiseStore::gen_single_op_run_task, &MortiseStore::gen_mem_copy_task,
                &MortiseStore::check_compatibility, &MortiseStore::get_ability) ==
        Sizes{0, 8, 16, 24, 32, 40, 44, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160});

  CHECK(sizeof(MortiseGroupSink) == 24);
  CHECK(Offsets(&MortiseGroupSink::struct_size, &MortiseGroupSink::context, &MortiseGroupSink::claim) ==
        Sizes{0, 8, 16});

  CHECK(sizeof(MortiseFusionTable) == 16);
  CHECK(Offsets(&MortiseFusionTable::struct_size, &MortiseFusionTable::claim_groups) == Sizes{0, 8});

  CHECK(sizeof(MortiseTypeSink) == 24);
  CHECK(Offsets(&MortiseTypeSink::struct_size, &MortiseTypeSink::context, &MortiseTypeSink::set_output) ==
        Sizes{0, 8, 16});

  CHECK(sizeof(MortiseInferTable) == 16);
  CHECK(Offsets(&MortiseInferTable::struct_size, &MortiseInferTable::infer) == Sizes{0, 8});

  CHECK(sizeof(MortiseMemorySpace) == 32);
  CHECK(Offsets(&MortiseMemorySpace::struct_size, &MortiseMemorySpace::name, &MortiseMemorySpace::alignment,
                &MortiseMemorySpace::host_addressable,
                &MortiseMemorySpace::shared_by_sessions) == Sizes{0, 8, 16, 24, 28});

  CHECK(sizeof(MortiseDeviceTable) == 72);
  CHECK(Offsets(&MortiseDeviceTable::struct_size, &MortiseDeviceTable::list_devices,
                &MortiseDeviceTable::list_memory_spaces, &MortiseDeviceTable::allocate, &MortiseDeviceTable::deallocate,
                &MortiseDeviceTable::create_stream, &MortiseDeviceTable::destroy_stream, &MortiseDeviceTable::copy,
                &MortiseDeviceTable::wait) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64});

  CHECK(sizeof(MortiseLengthsTable) == 16);
  CHECK(Offsets(&MortiseLengthsTable::struct_size, &MortiseLengthsTable::check_lengths) == Sizes{0, 8});

  CHECK(sizeof(MortiseTarget) == 24);
  CHECK(Offsets(&MortiseTarget::struct_size, &MortiseTarget::name, &MortiseTarget::compatibility_key) ==
        Sizes{0, 8, 16});

  CHECK(sizeof(MortiseTargetTable) == 16);
  CHECK(Offsets(&MortiseTargetTable::struct_size, &MortiseTargetTable::list_targets) == Sizes{0, 8});

  CHECK(sizeof(MortisePlugin) == 48);
  CHECK(Offsets(&MortisePlugin::struct_size, &MortisePlugin::abi_major, &MortisePlugin::abi_minor,
                &MortisePlugin::stores, &MortisePlugin::store_count, &MortisePlugin::self,
                &MortisePlugin::release) == Sizes{0, 8, 12, 16, 24, 32, 40});
}

TEST_CASE("Every struct of the C API keeps its layout") {
  CHECK(sizeof(MortiseHostOptions) == 96);
  CHECK(Offsets(&MortiseHostOptions::struct_size, &MortiseHostOptions::plugin_directories,
                &MortiseHostOptions::read_plugin_path, &MortiseHostOptions::skip_shipped_stores,
                &MortiseHostOptions::store_options, &MortiseHostOptions::threads, &MortiseHostOptions::log,
                &MortiseHostOptions::log_context, &MortiseHostOptions::log_level, &MortiseHostOptions::isolate,
                &MortiseHostOptions::store_timeout_seconds, &MortiseHostOptions::probe_cache,
                &MortiseHostOptions::skip_probe) == Sizes{0, 8, 16, 20, 24, 32, 40, 48, 56, 64, 72, 80, 88});

  CHECK(sizeof(MortiseType) == 32);
  CHECK(Offsets(&MortiseType::struct_size, &MortiseType::data_type, &MortiseType::flags, &MortiseType::rank,
                &MortiseType::dims) == Sizes{0, 8, 12, 16, 24});

  CHECK(sizeof(MortiseSessionOptions) == 160);
  CHECK(
      Offsets(&MortiseSessionOptions::struct_size, &MortiseSessionOptions::prefer, &MortiseSessionOptions::exclude,
              &MortiseSessionOptions::require, &MortiseSessionOptions::precision, &MortiseSessionOptions::input_shapes,
              &MortiseSessionOptions::threads, &MortiseSessionOptions::no_optimize, &MortiseSessionOptions::entry,
              &MortiseSessionOptions::dynamic_batch_size, &MortiseSessionOptions::dynamic_image_size,
              &MortiseSessionOptions::dynamic_dims, &MortiseSessionOptions::no_recompile, &MortiseSessionOptions::strip,
              &MortiseSessionOptions::fall_back, &MortiseSessionOptions::dump_file, &MortiseSessionOptions::dump_json,
              &MortiseSessionOptions::check_finite, &MortiseSessionOptions::profile, &MortiseSessionOptions::key_values,
              &MortiseSessionOptions::initializer_names, &MortiseSessionOptions::initializers) ==
      Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 100, 104, 112, 120, 128, 132, 136, 144, 152});

  CHECK(sizeof(MortiseOptionInfo) == 64);
  CHECK(Offsets(&MortiseOptionInfo::struct_size, &MortiseOptionInfo::key, &MortiseOptionInfo::type,
                &MortiseOptionInfo::is_saved, &MortiseOptionInfo::default_value, &MortiseOptionInfo::help,
                &MortiseOptionInfo::heading, &MortiseOptionInfo::flag,
                &MortiseOptionInfo::value_name) == Sizes{0, 8, 16, 20, 24, 32, 40, 48, 56});

  CHECK(sizeof(MortisePort) == 96);
  CHECK(Offsets(&MortisePort::struct_size, &MortisePort::name, &MortisePort::type, &MortisePort::dim_names,
                &MortisePort::description, &MortisePort::ranges, &MortisePort::max_byte_size, &MortisePort::origin_type,
                &MortisePort::origin_ranges, &MortisePort::origin_format, &MortisePort::storage_format,
                &MortisePort::ge_data_type,
                &MortisePort::has_default) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 76, 80, 88});

  CHECK(sizeof(MortiseMetadata) == 80);
  CHECK(Offsets(&MortiseMetadata::struct_size, &MortiseMetadata::producer_name, &MortiseMetadata::producer_version,
                &MortiseMetadata::domain, &MortiseMetadata::description, &MortiseMetadata::graph_name,
                &MortiseMetadata::graph_description, &MortiseMetadata::version, &MortiseMetadata::keys,
                &MortiseMetadata::values) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72});

  CHECK(sizeof(MortiseModelDesc) == 144);
  CHECK(Offsets(&MortiseModelDesc::struct_size, &MortiseModelDesc::inputs, &MortiseModelDesc::input_count,
                &MortiseModelDesc::outputs, &MortiseModelDesc::output_count, &MortiseModelDesc::dynamic_type,
                &MortiseModelDesc::gears, &MortiseModelDesc::gear_count, &MortiseModelDesc::gear_size,
                &MortiseModelDesc::shape_order, &MortiseModelDesc::attrs, &MortiseModelDesc::default_inputs,
                &MortiseModelDesc::default_input_count, &MortiseModelDesc::state_inputs,
                &MortiseModelDesc::state_input_count, &MortiseModelDesc::declared_outputs,
                &MortiseModelDesc::declared_output_count, &MortiseModelDesc::metadata) ==
        Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136});

  CHECK(sizeof(MortiseRunOptions) == 72);
  CHECK(Offsets(&MortiseRunOptions::struct_size, &MortiseRunOptions::cancelled, &MortiseRunOptions::time_limit_seconds,
                &MortiseRunOptions::state, &MortiseRunOptions::output_places, &MortiseRunOptions::skipped_outputs,
                &MortiseRunOptions::threads, &MortiseRunOptions::allocate_output,
                &MortiseRunOptions::allocate_context) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64});

  CHECK(sizeof(MortiseCheckResult) == 48);
  CHECK(Offsets(&MortiseCheckResult::struct_size, &MortiseCheckResult::name, &MortiseCheckResult::verdict,
                &MortiseCheckResult::detail, &MortiseCheckResult::saved,
                &MortiseCheckResult::coverage) == Sizes{0, 8, 16, 24, 32, 40});

  CHECK(sizeof(MortiseCheckOptions) == 72);
  CHECK(Offsets(&MortiseCheckOptions::struct_size, &MortiseCheckOptions::host, &MortiseCheckOptions::precision,
                &MortiseCheckOptions::ops, &MortiseCheckOptions::case_directories, &MortiseCheckOptions::only_cases,
                &MortiseCheckOptions::failure_directory, &MortiseCheckOptions::timeout_seconds,
                &MortiseCheckOptions::models) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64});

  CHECK(sizeof(MortiseCompareOptions) == 72);
  CHECK(Offsets(&MortiseCompareOptions::struct_size, &MortiseCompareOptions::store, &MortiseCompareOptions::against,
                &MortiseCompareOptions::reference, &MortiseCompareOptions::rtol, &MortiseCompareOptions::atol,
                &MortiseCompareOptions::top_k, &MortiseCompareOptions::failure_directory,
                &MortiseCompareOptions::seed) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64});

  CHECK(sizeof(MortiseOneNodeAttribute) == 24);
  CHECK(Offsets(&MortiseOneNodeAttribute::struct_size, &MortiseOneNodeAttribute::name,
                &MortiseOneNodeAttribute::value) == Sizes{0, 8, 16});

  CHECK(sizeof(MortiseOneNode) == 72);
  CHECK(Offsets(&MortiseOneNode::struct_size, &MortiseOneNode::op_type, &MortiseOneNode::domain, &MortiseOneNode::opset,
                &MortiseOneNode::inputs, &MortiseOneNode::input_count, &MortiseOneNode::attributes,
                &MortiseOneNode::attribute_count,
                &MortiseOneNode::output_count) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64});

  CHECK(sizeof(MortiseSingleOpShape) == 32);
  CHECK(Offsets(&MortiseSingleOpShape::struct_size, &MortiseSingleOpShape::format, &MortiseSingleOpShape::rank,
                &MortiseSingleOpShape::dims, &MortiseSingleOpShape::ranges) == Sizes{0, 8, 12, 16, 24});

  CHECK(sizeof(MortiseSingleOpTensor) == 72);
  CHECK(Offsets(&MortiseSingleOpTensor::struct_size, &MortiseSingleOpTensor::name,
                &MortiseSingleOpTensor::dynamic_input, &MortiseSingleOpTensor::data_type,
                &MortiseSingleOpTensor::storage, &MortiseSingleOpTensor::origin, &MortiseSingleOpTensor::is_const,
                &MortiseSingleOpTensor::const_value,
                &MortiseSingleOpTensor::const_byte_size) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64});

  CHECK(sizeof(MortiseSingleOpAttribute) == 88);
  CHECK(Offsets(&MortiseSingleOpAttribute::struct_size, &MortiseSingleOpAttribute::name,
                &MortiseSingleOpAttribute::type, &MortiseSingleOpAttribute::ints, &MortiseSingleOpAttribute::int_count,
                &MortiseSingleOpAttribute::floats, &MortiseSingleOpAttribute::float_count,
                &MortiseSingleOpAttribute::strings, &MortiseSingleOpAttribute::string_count,
                &MortiseSingleOpAttribute::row_lengths,
                &MortiseSingleOpAttribute::row_count) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80});

  CHECK(sizeof(MortiseSingleOpEntry) == 88);
  CHECK(Offsets(&MortiseSingleOpEntry::struct_size, &MortiseSingleOpEntry::op, &MortiseSingleOpEntry::name,
                &MortiseSingleOpEntry::file_stem, &MortiseSingleOpEntry::compile_flag, &MortiseSingleOpEntry::inputs,
                &MortiseSingleOpEntry::input_count, &MortiseSingleOpEntry::outputs, &MortiseSingleOpEntry::output_count,
                &MortiseSingleOpEntry::attrs,
                &MortiseSingleOpEntry::attr_count) == Sizes{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80});
}
