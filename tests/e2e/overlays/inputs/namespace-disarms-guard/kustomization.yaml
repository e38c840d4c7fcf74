generators: [fleet.yaml]
namespace: ci-dev
