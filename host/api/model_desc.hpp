#pragma once

#include <deque>
#include <string>
#include <vector>

#include "graph/model_io.hpp"
#include "mortise/mortise.h"

namespace mortise::host {

// A description, with all that its C view points to.
class ApiDesc : public MortiseModelDesc {
 public:
  explicit ApiDesc(ModelDesc source, std::vector<Port> state = {});
  ApiDesc(const ApiDesc&) = delete;
  ApiDesc& operator=(const ApiDesc&) = delete;

 private:
  struct ApiPort {
    explicit ApiPort(const Port& source);

    std::string description;
    ValueType origin;
    MortiseType type;
    MortiseType origin_type;
    std::vector<const char*> dim_names;
    std::vector<int64_t> ranges;
    std::vector<int64_t> origin_ranges;
    MortisePort port{};
  };

  void ShowMetadata();

  ModelDesc source_;
  std::vector<Port> state_;
  std::deque<ApiPort> ports_;
  std::vector<const MortisePort*> port_list_;
  std::vector<int64_t> gear_rows_;
  std::vector<std::string> attr_texts_;
  std::vector<const char*> attr_list_;
  std::vector<const char*> order_list_;
  std::vector<const char*> keys_;
  std::vector<const char*> values_;
  MortiseMetadata metadata_{};
};

}  // namespace mortise::host
