dnl Where other programs look for the files that we install for them.  pkg-config is not asked,
dnl because its answers ignore --prefix.

dnl GSOCTL_DIRECTORY(NAME, DEFAULT, CONTENTS)
AC_DEFUN([GSOCTL_DIRECTORY], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where to install $3 @<:@$2@:>@])],
		[], [with_$1=yes])
	AS_CASE([$with_$1],
		[yes], [$1='$2'],
		[no], [$1=],
		[/* | \@S|@*], [$1=$with_$1],
		[AC_MSG_ERROR([--with-$1 needs an absolute path])])
	AC_SUBST([$1])
])

GSOCTL_DIRECTORY([systemdsystemunitdir], [${prefix}/lib/systemd/system], [the systemd units])
GSOCTL_DIRECTORY([udevrulesdir], [${prefix}/lib/udev/rules.d], [the udev rule])
GSOCTL_DIRECTORY([bashcompletiondir], [${datadir}/bash-completion/completions], [bash completion])
GSOCTL_DIRECTORY([zshcompletiondir], [${datadir}/zsh/site-functions], [zsh completion])
GSOCTL_DIRECTORY([fishcompletiondir], [${datadir}/fish/vendor_completions.d], [fish completion])
GSOCTL_DIRECTORY([ansiblerolesdir], [${datadir}/ansible/roles], [the Ansible role])
