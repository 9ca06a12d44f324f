bucket: !Ref Store
[a, {b: 1}]: pair
bucket: !!binary aGk=
