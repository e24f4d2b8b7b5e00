# One hunt over eight pods. See "Sharding" in docs/hunting.md for the image and the merge.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quorate-hunt
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: quorate-hunt
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  # A shard gives the same result every time, so a retry is safe.
  backoffLimit: 8
  podFailurePolicy:
    rules:
      # Bad usage, or a run that cannot finish, would only happen again.
      - action: FailJob
        onExitCodes: { containerName: hunt, operator: In, values: [2, 3] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
      containers:
        - name: hunt
          # Built from deploy/Dockerfile. Name the place where you pushed it.
          image: quorate:0.1.0
          env:
            - { name: PROTOCOL, value: consensus }
            - { name: SEEDS, value: "1000000" }
            # The same as `completions`.
            - { name: SHARDS, value: "8" }
          command:
            - sh
            - -c
            - |
              # Kubernetes counts from 0, and shards from 1.
              shard=`expr "$JOB_COMPLETION_INDEX" + 1`
              quorate hunt --protocol "$PROTOCOL" --seeds "$SEEDS" --shard "$shard/$SHARDS" --jobs 2 \
                --out "/results/shard-$shard" --json >"/results/part-$shard.json" &
              # An eviction signals only this shell. The shard keeps its failures, and runs again.
              trap 'kill $!; wait $!; exit 143' TERM
              wait $!
              status=$?
              # Status 1 is a finding, which the merge reports.
              [ "$status" -eq 1 ] || exit "$status"
          resources:
            requests: { cpu: "2", memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: quorate-hunt }
