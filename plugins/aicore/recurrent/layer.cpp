// RNN, GRU and LSTM: runs a cell along each sequence, in each direction.
#include <algorithm>

#include "recurrent/cell.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class RecurrentLayer final : public Operation {
 public:
  RecurrentLayer(Node node, const Settings& settings)
      : cell_(node),
        is_reversed_(node.StringAttr("direction", "forward") == "reverse"),
        is_batch_first_(node.IntAttr("layout", 0) != 0),
        has_bias_(node.Input(RecurrentInput::kBias)) {
    ReadShapes(node);
    const size_t step_work = batch_ * cell_.width() * cell_.units();
    input_team_ = Team(settings.threads, steps_ * batch_ * cell_.width() * cell_.features());
    // Threads that have sequences or directions to themselves never wait for each other. But each then reads all the
    // weights, so a few sequences stay together if the threads can share the product of each step instead.
    team_ = Team(settings.threads, cell_.directions() * steps_ * step_work);
    const Team per_step(settings.threads, step_work);
    const size_t fewest_sequences = per_step.size() > 1 ? Float32Kernel().mr : 1;
    slices_ = std::clamp<size_t>(batch_ / fewest_sequences, 1, DivideUp(team_.size(), cell_.directions()));
    if (per_step.size() > cell_.directions() * slices_) {
      step_team_ = per_step;
      team_ = Team();
      slices_ = 1;
    }
  }

  void Plan(const RunningParam& param) const override {
    param.input(RecurrentInput::kWeights).unread = param.input(RecurrentInput::kRecurrentWeights).unread = 1;
    if (has_bias_) param.input(RecurrentInput::kBias).unread = 1;
    param.SetWorkspace(cell_.directions() * direction_size() * sizeof(float));
  }

  void Load(const std::vector<Value>& constants) override { cell_.Load(constants); }

  void Run(const KernelContext& context) const override {
    const Value lengths = context.Input(RecurrentInput::kLengths);
    for (size_t i = 0; lengths && i < batch_; ++i) {
      const int32_t length = lengths.data<int32_t>()[i];
      if (length < 0 || std::cmp_greater(length, steps_))
        Fail("sequence_lens holds ", length, "; wanted 0 to ", steps_);
    }
    for (size_t way = 0; way < cell_.directions() && steps_ > 0; ++way) {
      input_team_.RunGemm(context.pool(), cell_.InputProduct(way, InputData(context, RecurrentInput::kX),
                                                             steps_ * batch_, GatesOf(context, way)));
    }
    team_.ForEach(context.pool(), cell_.directions() * slices_, [&](size_t item, size_t /*member*/) {
      const size_t slice = item % slices_;
      RunSequences(context, item / slices_, batch_ * slice / slices_, batch_ * (slice + 1) / slices_);
    });
  }

 private:
  enum Output : size_t { kAllHidden, kLastHidden, kLastCell };

  void ReadShapes(Node node) {
    const Value x = node.Input(RecurrentInput::kX);
    if (x.rank() != 3 || !std::cmp_equal(x.dim(2), cell_.features())) {
      Fail("X has shape ", x.dims(), "; wanted three axes, the last of size ", cell_.features());
    }
    steps_ = x.dim(is_batch_first_ ? 1 : 0);
    batch_ = x.dim(is_batch_first_ ? 0 : 1);
    const auto expect = [&](size_t input, const char* name, const std::vector<size_t>& dims) {
      const Value value = node.Input(input);
      const auto is_same = [](int64_t a, size_t b) { return std::cmp_equal(a, b); };
      if (value && !std::ranges::equal(value.dims(), dims, is_same)) {
        Fail(name, " has shape ", value.dims(), ", which does not suit X of shape ", x.dims());
      }
    };
    std::vector state{cell_.directions(), batch_, cell_.units()};
    if (is_batch_first_) std::swap(state[0], state[1]);
    expect(RecurrentInput::kLengths, "sequence_lens", {batch_});
    expect(RecurrentInput::kInitialHidden, "initial_h", state);
    expect(RecurrentInput::kInitialCell, "initial_c", state);
  }

  // Each direction's workspace has the gates of all steps, in the order of X's rows, and then a TimeStep's matrices.
  size_t gates_size() const { return RoundUp(steps_ * batch_ * cell_.width(), kCacheLineFloats); }
  size_t state_size() const { return RoundUp(batch_ * cell_.units(), kCacheLineFloats); }
  size_t direction_size() const { return gates_size() + 3 * state_size(); }
  float* GatesOf(const KernelContext& context, size_t way) const {
    return context.workspace_data<float>() + way * direction_size();
  }

  size_t InputRow(size_t time, size_t sequence) const {
    return is_batch_first_ ? sequence * steps_ + time : time * batch_ + sequence;
  }
  size_t StateRow(size_t way, size_t sequence) const {
    return is_batch_first_ ? sequence * cell_.directions() + way : way * batch_ + sequence;
  }
  size_t OutputRow(size_t time, size_t way, size_t sequence) const {
    const size_t directions = cell_.directions();
    return is_batch_first_ ? InputRow(time, sequence) * directions + way
                           : (time * directions + way) * batch_ + sequence;
  }

  // A null `from` stands for zeros.
  void CopyState(const float* from, size_t from_row, float* to, size_t to_row) const {
    const size_t units = cell_.units();
    if (from != nullptr) {
      std::copy_n(from + from_row * units, units, to + to_row * units);
    } else {
      std::fill_n(to + to_row * units, units, 0.0F);
    }
  }

  // All the sequences go through time together, and each sits out the steps beyond its length.
  void RunSequences(const KernelContext& context, size_t way, size_t begin, size_t end) const {
    const Value lengths = context.Input(RecurrentInput::kLengths);
    const auto length_of = [&](size_t i) { return lengths ? static_cast<size_t>(lengths.data<int32_t>()[i]) : steps_; };
    float* const gates = GatesOf(context, way);
    float* const hidden = gates + gates_size();
    float* const cell = hidden + state_size();
    float* const scratch = cell + state_size();
    const auto save = [&](Output output, const float* state, size_t sequence, size_t row) {
      if (context.HasOutput(output)) CopyState(state, sequence, OutputData(context, output), row);
    };

    for (size_t i = begin; i < end; ++i) {
      CopyState(InputData(context, RecurrentInput::kInitialHidden), StateRow(way, i), hidden, i);
      CopyState(InputData(context, RecurrentInput::kInitialCell), StateRow(way, i), cell, i);
    }
    for (size_t taken = 0; taken < steps_; ++taken) {
      const size_t time = way == 1 || is_reversed_ ? steps_ - 1 - taken : taken;
      // Neighbours that take this step share a GEMM.
      for (size_t first = begin, last = begin; first < end; first = ++last) {
        while (last < end && time < length_of(last)) ++last;
        if (last == first) continue;
        const size_t offset = first * cell_.units();
        cell_.Advance(context.pool(), step_team_,
                      {way, time, last - first, gates + InputRow(time, first) * cell_.width(),
                       InputRow(0, 1) * cell_.width(), hidden + offset, cell + offset, scratch + offset});
      }
      for (size_t i = begin; i < end; ++i) {
        save(kAllHidden, time < length_of(i) ? hidden : nullptr, i, OutputRow(time, way, i));
      }
    }
    for (size_t i = begin; i < end; ++i) {
      save(kLastHidden, length_of(i) > 0 ? hidden : nullptr, i, StateRow(way, i));
      save(kLastCell, length_of(i) > 0 ? cell : nullptr, i, StateRow(way, i));
    }
  }

  RecurrentCell cell_;
  bool is_reversed_;
  bool is_batch_first_;
  bool has_bias_;
  size_t steps_ = 0;
  size_t batch_ = 0;
  Team input_team_;
  Team team_;          // Shares out the directions and the slices of the batch.
  Team step_team_;     // Shares each step, if team_ is one thread.
  size_t slices_ = 1;  // Of the batch.
};

Status CheckRecurrentLayer(Node node) {
  if (const DataType type = node.Input(RecurrentInput::kX).type(); type != DataType::kFloat32) {
    return Refuse("input 0 is ", type, "; only float32 is implemented");
  }
  if (Status status = CheckTypes(node, {DataType::kFloat32, DataType::kInt32}); !status.ok()) return status;
  for (const char* flag : {"layout", "linear_before_reset"}) {
    if (const int64_t value = node.IntAttr(flag, 0); value != 0 && value != 1) {
      return Refuse(flag, " is ", value, "; wanted 0 or 1");
    }
  }
  return RecurrentCell::Check(node);
}

void CompileRecurrentLayer(Node node, const Settings& /*settings*/, const Writer& writer) {
  RecurrentCell(node).RequestConstants(node, writer);
  writer.ReleaseInput(RecurrentInput::kWeights);
  writer.ReleaseInput(RecurrentInput::kRecurrentWeights);
}

const Registration kRecurrentRows([](Table& table) {
  for (const char* type : {"GRU", "LSTM", "RNN"}) {
    table.Add(
        {.type = type,
         .since = 7,
         .make = Make<RecurrentLayer>,
         .attributes = {"activations", "direction", "hidden_size", "input_forget", "layout", "linear_before_reset"},
         .check = CheckRecurrentLayer,
         .compile = CompileRecurrentLayer,
         .checks_types = true});
  }
});

}  // namespace
}  // namespace mortise::aicore
