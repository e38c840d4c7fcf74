# The pods of gha-runner-scale-set get their addresses from this range.
locals {
  pods = "10.8.0.0/16"
}
