# yaml-language-server: $schema=config/tools.schema.yaml
# What `runTools: true` adds to a project's endpoint, which puts its own id in place of `this`.
tools:
  - name: get_run
    operation: getWorkflowRun
    with: { projectId: this }
  - name: answer_run
    operation: answerWorkflowRun
    description: Answers the question that a run waits for, with values that the person gave you. Take taskId and the fields from pendingInput. It cannot answer an approval.
    with: { projectId: this }
  - name: cancel_run
    operation: cancelWorkflowRun
    with: { projectId: this }
  - name: create_upload
    operation: createUpload
    with: { projectId: this }
