---
- name: Find the host's other policy files
  ansible.builtin.find:
    paths: "{{ [gsoctl_policy_dir] }}"
    patterns: "*.conf"
    excludes: "{{ [gsoctl_policy_file] }}"
    file_type: any
  register: gsoctl_others

# The new policy comes from stdin, at its file's place among the others: the outcome is the one
# that the next boot will have, and a policy that the host refuses is never stored.
- name: Apply the policy
  vars:
    own: "{{ gsoctl_policy_dir }}/{{ gsoctl_policy_file }}"
    others: "{{ gsoctl_others.files | map(attribute='path') | sort(case_sensitive=true) }}"
  ansible.builtin.command:
    argv: >-
      {{ [gsoctl_program, '--json', 'apply'] + (['--dry-run'] if ansible_check_mode else [])
         + others | select('lt', own) | list + ['-']
         + others | select('gt', own) | list }}
    stdin: "{{ gsoctl_policy }}\n"
  check_mode: false
  register: gsoctl_result
  changed_when: gsoctl_result.rc == 0 and (gsoctl_result.stdout | from_json).changed

- name: Store the policy
  ansible.builtin.copy:
    content: "{{ gsoctl_policy }}"
    dest: "{{ gsoctl_policy_dir }}/{{ gsoctl_policy_file }}"
    mode: "0644"
  when: gsoctl_policy | length > 0
  register: gsoctl_stored

- name: Remove the policy
  ansible.builtin.file:
    path: "{{ gsoctl_policy_dir }}/{{ gsoctl_policy_file }}"
    state: absent
  when: gsoctl_policy | length == 0
  register: gsoctl_removed

# Not a handler: until it restarts, a running enforcer puts the old policy back.
- name: Enable the units
  ansible.builtin.systemd:
    name: "{{ item }}"
    enabled: true
    state: >-
      {{ 'stopped' if not (gsoctl_policy or gsoctl_others.files)
         else 'restarted' if gsoctl_stored is changed or gsoctl_removed is changed
         else 'started' }}
  loop: "{{ gsoctl_units }}"
