resources: [../base]
namespace: ci-dev
namePrefix: dev-
