resources: [../base]
namespace: ci-prod
namePrefix: prod-
