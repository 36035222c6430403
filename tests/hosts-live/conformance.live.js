// The scenarios of scenarios.js against each real host. `-t NAME` chooses one host.
import { describe, test } from "bun:test";
import { can, HOSTS } from "./hosts.js";
import { PATIENCE } from "./lab.js";
import { HostRig } from "./rig.js";
import { ENVIRONMENT_RUN, FIRST_RUN, PATCH_RUN, RESUMED_RUN } from "./scenarios.js";
import { HARM_RUN, TASK_RUN } from "./task-scenarios.js";

for (const host of HOSTS) {
  describe(host.name, () => {
    conversation(host, [FIRST_RUN], [RESUMED_RUN, { resume: true }]);
    conversation(host, [PATCH_RUN, { patches: true }]);
    conversation(host, [ENVIRONMENT_RUN]);
    conversation(host, [HARM_RUN]);
    conversation(host, [TASK_RUN]);
  });
}

/** Starting a host is the cost, so the first test to run plays the whole conversation, and each reports its part. */
function conversation(host, ...everyRun) {
  const suits = ([, { feature }]) => !feature || can(host, feature);
  const runs = everyRun.map(([scenarios, options]) => [Object.entries(scenarios).filter(suits), options]);
  let failures;
  for (const [name] of runs.flatMap(([scenarios]) => scenarios)) {
    const report = async () => {
      failures ??= play(host, runs);
      const failure = (await failures).get(name);
      if (failure) throw failure;
    };
    test(name, report, PATIENCE * runs.length);
  }
}

async function play(host, runs) {
  const rig = new HostRig(host);
  const failures = new Map();
  for (const [scenarios, options] of runs) {
    const plans = scenarios.map(([name, scenario]) => ({ name, ...scenario(rig, host.tools, host) }));
    const steps = plans.flatMap(({ steps }, index) => [index ? host.tools.shell(`cd ${rig.ws}`) : [], ...steps]);
    await rig.turn(steps, { ...options, scripts: Object.assign({}, ...plans.map(({ scripts }) => scripts)) });
    for (const { name, check } of plans) {
      try {
        check();
      } catch (error) {
        failures.set(name, error);
      }
    }
  }
  return failures;
}
