# Five members as a StatefulSet. It is untested. See "Kubernetes" in docs/deploying.md.
apiVersion: v1
kind: Service
metadata: {name: quorate}
spec:
  clusterIP: None
  publishNotReadyAddresses: true   # seeds resolve before being ready
  selector: {app: quorate}
  ports: [{name: cluster, port: 7946}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: quorate}
spec:
  serviceName: quorate
  replicas: 5
  podManagementPolicy: Parallel    # no pod is ready until all seeds run
  selector: {matchLabels: {app: quorate}}
  template:
    metadata: {labels: {app: quorate}}
    spec:
      terminationGracePeriodSeconds: 40   # above leave-deadline
      containers:
        - name: node
          image: your-image
          command: [quorate, node]
          args:
            - --listen=0.0.0.0:7946
            - --advertise=$(POD_IP):7946
            - --seeds=quorate-0.$(DOMAIN):7946,quorate-1.$(DOMAIN):7946,quorate-2.$(DOMAIN):7946
            - --key-file=/etc/quorate/key
            - --http=0.0.0.0:9946
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: DOMAIN, value: quorate.default.svc.cluster.local}
          readinessProbe: {httpGet: {path: /ready, port: 9946}, periodSeconds: 2}
          livenessProbe: {httpGet: {path: /live, port: 9946}}
          volumeMounts: [{name: key, mountPath: /etc/quorate, readOnly: true}]
      volumes: [{name: key, secret: {secretName: quorate-key}}]   # holds the file `key`
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: quorate}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: quorate}}
