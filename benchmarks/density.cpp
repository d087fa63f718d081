// The compiled model's log density as a C function, so that another sampler can be given the very same gradients.
#include <stan/io/json/json_data.hpp>
#include <stan/model/log_prob_grad.hpp>

#include <fstream>

#include "functions.hpp"
#include "paper.hpp"

static stan_model* model;

extern "C" void load(const char* path) {
  std::ifstream file(path);
  stan::json::json_data data(file);
  model = new stan_model(data);
}

extern "C" double density(const double* point, double* gradient) {
  static thread_local stan::math::ChainableStack tape;
  Eigen::VectorXd at = Eigen::Map<const Eigen::VectorXd>(point, model->num_params_r()), found;
  const double value = stan::model::log_prob_grad<true, true>(*model, at, found);
  std::copy(found.begin(), found.end(), gradient);
  return value;
}
