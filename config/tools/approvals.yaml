# yaml-language-server: $schema=../../spec/config/tools.schema.yaml
# The tools that keep the names and arguments of Slickflow's MCP server.
tools:
  - { name: list_processes, operation: listProcesses }
  - { name: start_process, operation: startProcess }
  - { name: run_process, operation: runProcess }
  - { name: get_process_instance, operation: getProcessInstance }
  - { name: get_running_tasks, operation: getRunningTasks }
  - { name: get_completed_tasks, operation: getCompletedTasks }
  - { name: get_next_steps, operation: getNextSteps }
  - { name: get_process_instances_by_app, operation: getProcessInstancesByApp }
  - { name: get_approval_trace, operation: getApprovalTrace }
  - { name: withdraw_process, operation: withdrawProcess }
  - { name: sendback_process, operation: sendbackProcess }
  - { name: reject_process, operation: rejectProcess }
