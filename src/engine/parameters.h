// What a network learns, and what it measures of its data.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/random.h"
#include "matrix/int8_matrix.h"

namespace jebena {

struct Parameter {
  // How the optimisers treat it. These have the meanings of Kaldi's.
  struct Rules {
    bool operator==(const Rules&) const = default;

    float rate = 0.001F;  // Includes the factor. A training by epochs sets rates of its own.
    float rate_factor = 1;
    float max_change = 0;
    float l2 = 0;
    float orthonormal = 0;  // The scale that the weights are held to; below 0, any scale.
  };
  struct NaturalGradient {
    bool used = false;
    int rank_in = 20, rank_out = 80;  // The outputs' side may have none.
    int update_period = 4;
    float history = 2000;
    float alpha_in = 4, alpha_out = 4;
  };

  // It then has no gradient, and nothing is computed or stored for one.
  bool frozen() const { return fixed || rules.rate_factor == 0; }
  int rows() const { return packed ? packed->rows() : values.rows(); }
  int cols() const { return packed ? packed->weight_cols() + (has_bias ? 1 : 0) : values.cols(); }
  int weight_cols() const { return cols() - (has_bias ? 1 : 0); }

  std::string name = {};
  Matrix values = {};
  bool has_bias = false;  // As its last column: the weight of one more input, which is always 1.
  bool fixed = false;     // Never trained, and not counted as a parameter.
  Rules rules = {};
  NaturalGradient natural = {};
  // Whether files hold its weights as bytes. For inference they then take the place of the values; see
  // int8.h.
  bool int8 = false;
  std::shared_ptr<const Int8Matrix> packed = {};
};

// The running means of a batch norm or of a ReLU, by column. They stay on the host.
struct Statistics {
  enum Kind { kMoments, kSlopes, kOnlyCarried };

  // Takes in the means over `rows` more rows.
  void Add(double rows, std::span<const float> means, std::span<const float> seconds);

  Kind kind = kMoments;
  bool fixed = false;  // A batch norm in test mode.
  double count = 0;
  std::vector<float> mean = {};
  std::vector<float> second = {};  // The variance, or the mean slope.
  double dims_repaired = 0, dims_processed = 0;
  // Kaldi's diagnostics, which are only carried along.
  std::vector<float> gradient_rms = {};
  double gradient_count = 0;
};

// Hands out parameters by name, so that a layer states each of them once, where it uses it.
class Scope {
 public:
  // Given a matrix of zeros.
  using Init = FunctionRef<void(MatrixView, Random&)>;

  // With `random`, what the store lacks is made. Without, that is an Error.
  Scope(std::deque<Parameter>& store, Random* random) : store_(&store), random_(random) {}

  // Names within it begin with "name.".
  Scope operator[](std::string_view name) const;
  // The parameter that has the scope's own name; null if there is none.
  Parameter* Find() const;
  // The same, made if need be. Throws if it has another shape.
  Parameter& Get(int64_t rows, int64_t cols, Init init) const;
  // The same, for one that multiplies its input: it has a row for each output, and suits the natural
  // gradient.
  Parameter& GetProduct(int64_t rows, int64_t cols, Init init) const;

 private:
  std::deque<Parameter>* store_;
  Random* random_;
  std::string name_;
};

void FillUniform(MatrixView values, float range, Random& random);

}  // namespace jebena
