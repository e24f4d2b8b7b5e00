# A protocol that logs, reports an event and sends itself a message as it is asked to leave, all with markup in them.
n=0
while read -r line; do
    n=$((n + 1))
    case $line in
    *hello*) more=',"version":1,"name":"talker","events":["voted"]' ;;
    *configure*) more=',"capabilities":{}' ;;
    *'"start"'*) more=',"effects":[{"type":"member","member":"n1","status":"up"}]' ;;
    *'"leave"'*) more=',"effects":[{"type":"log","text":"</script><b>bye</b>"},{"type":"event","name":"voted","data":"<b>"},{"type":"send","to":"n1","kind":"gossip","body":{"term":"<b>7"}}]' ;;
    *'"message"'*) more=',"panic":"oops"' ;;
    *) more= ;;
    esac
    printf '{"id":%s%s}\n' $n "$more"
done
